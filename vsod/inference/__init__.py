"""Frames in, masks out. ``vsod.inference.files`` adds video files, and needs PyAV."""

from vsod.inference.segmenter import Segmenter

__all__ = ["Segmenter"]
