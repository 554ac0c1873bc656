"""The trained models that ship with the package. Importing this does not load torch."""

from pathlib import Path

DEFAULT_MODEL = "fast"

_NAMES = ("fast", "gtnet-small", "accurate")
ZOO = {name: Path(__file__).parent / "weights" / f"{name}.safetensors" for name in _NAMES}


def list_models() -> list[str]:
    """Return the names that :func:`vsod.create_model` and ``--model`` accept.

    Example:
        >>> list_models()
        ['fast', 'gtnet-small', 'accurate']
    """
    return list(ZOO)
