"""Dataset layouts, clip sampling, augmentation and the DataModule."""

from typing import TYPE_CHECKING

from vsod.data.indexer import DatasetIndex, index_dataset
from vsod.data.video import Video
from vsod.lazy import lazy_attributes

if TYPE_CHECKING:
    from vsod.data.augmentation import Augmentation
    from vsod.data.clips import Clip, ClipDataset
    from vsod.data.datamodule import SaliencyDataModule
    from vsod.data.guides import GuideOptions
    from vsod.data.scenes import Scenes

__all__ = [
    "Augmentation",
    "Clip",
    "ClipDataset",
    "DatasetIndex",
    "GuideOptions",
    "SaliencyDataModule",
    "Scenes",
    "Video",
    "index_dataset",
]

# Listing a dataset should wait for neither torch nor Lightning.
_LAZY = {
    "Augmentation": "vsod.data.augmentation",
    "Clip": "vsod.data.clips",
    "ClipDataset": "vsod.data.clips",
    "GuideOptions": "vsod.data.guides",
    "SaliencyDataModule": "vsod.data.datamodule",
    "Scenes": "vsod.data.scenes",
}
__getattr__, __dir__ = lazy_attributes(globals(), _LAZY)
