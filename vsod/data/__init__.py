"""Dataset layouts, clip sampling, augmentation and DataModules."""

from vsod.data.augmentation import Augmentation
from vsod.data.clips import Clip, ClipDataset
from vsod.data.datamodules import DAVISDataModule, DUTSDataModule, SaliencyDataModule
from vsod.data.layouts import Video, index_davis, index_duts

__all__ = [
    "Augmentation",
    "Clip",
    "ClipDataset",
    "DAVISDataModule",
    "DUTSDataModule",
    "SaliencyDataModule",
    "Video",
    "index_davis",
    "index_duts",
]
