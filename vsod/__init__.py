"""Video salient object detection: a video in, masks of its main object out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vsod.errors import VsodError
from vsod.zoo import list_models

if TYPE_CHECKING:
    from vsod.inference import Segmenter
    from vsod.inference.files import segment
    from vsod.models import create_model

__version__ = "0.1.0"
__all__ = ["Segmenter", "VsodError", "create_model", "list_models", "segment"]

# These need torch, which takes seconds to import, so they load on first use.
_LAZY = {
    "Segmenter": "vsod.inference",
    "segment": "vsod.inference.files",
    "create_model": "vsod.models",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'vsod' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_LAZY])
