"""Video salient object detection: a video in, masks of its main object out."""

from typing import TYPE_CHECKING

from vsod.errors import VsodError
from vsod.lazy import lazy_attributes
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
__getattr__, __dir__ = lazy_attributes(globals(), _LAZY)
