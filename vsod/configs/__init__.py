"""The training recipes that ship with the package. Importing this does not load torch."""

from pathlib import Path

CONFIGS = dict(sorted((path.stem, path) for path in Path(__file__).parent.glob("*.yaml")))
