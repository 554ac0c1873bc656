"""The trained models that ship with the package. Importing this does not load torch."""

from pathlib import Path

DEFAULT_MODEL = "fast"
# Of a network's description, in a safetensors header and in a Lightning checkpoint.
DESCRIPTION_KEY = "vsod"

_NAMES = ("fast", "gtnet-small", "accurate")
ZOO = {name: Path(__file__).parent / "weights" / f"{name}.safetensors" for name in _NAMES}


def list_models() -> list[str]:
    """Return the names that ``vsod.create_model`` and ``--model`` accept.

    Examples:
        >>> list_models()
        ['fast', 'gtnet-small', 'accurate']
    """
    return list(ZOO)
