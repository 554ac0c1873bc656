"""Video salient object detection: a video in, masks of its main object out."""

from typing import TYPE_CHECKING

from vsod.errors import VsodError
from vsod.lazy import lazy_attributes
from vsod.zoo import list_models

if TYPE_CHECKING:
    from vsod.inference import Segmenter
    from vsod.inference.export import export_onnx
    from vsod.inference.files import segment
    from vsod.media.preview import Preview
    from vsod.models import attach_dcfm, create_model

__version__ = "0.1.0"
__all__ = [
    "Preview",
    "Segmenter",
    "VsodError",
    "attach_dcfm",
    "create_model",
    "export_onnx",
    "list_models",
    "segment",
]

# These need torch or PyAV, which are slow to import, so they load on first use.
_LAZY = {
    "Segmenter": "vsod.inference",
    "Preview": "vsod.media.preview",
    "export_onnx": "vsod.inference.export",
    "segment": "vsod.inference.files",
    "attach_dcfm": "vsod.models",
    "create_model": "vsod.models",
}
__getattr__, __dir__ = lazy_attributes(globals(), _LAZY)
