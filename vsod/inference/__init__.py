"""Frames in, masks out."""

from vsod.inference.files import segment
from vsod.inference.segmenter import Segmenter

__all__ = ["Segmenter", "segment"]
