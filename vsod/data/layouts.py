"""Finding the frames and masks of a dataset on disk."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import numpy.typing as npt

from vsod.errors import VsodError
from vsod.media.pictures import Pixels, list_pictures, read_mask, read_picture

_DAVIS_HELP = (
    "DAVIS 2016 (davischallenge.org) unpacks to JPEGImages/480p, Annotations/480p and ImageSets"
)
_DUTS_HELP = "DUTS (saliencydetection.net/duts) unpacks to DUTS-TR-Image and DUTS-TR-Mask"


@dataclass
class Video:
    """The files of one video. A still picture is a video of one frame.

    Attributes:
        name: Unique within its dataset.
        frames: In order.
        masks: By frame index. Frames without one are only context.
    """

    name: str
    frames: list[Path]
    masks: dict[int, Path]

    @property
    def scored(self) -> list[int]:
        """The frames that the papers score: those with a mask, less a video's first and last."""
        labelled = sorted(self.masks)
        return labelled if len(self.frames) == 1 else labelled[1:-1]

    def read_mask(self, index: int, size: tuple[int, ...]) -> npt.NDArray[np.bool_]:
        """Read a frame's mask, which must have the frame's ``size``."""
        mask = read_mask(self.masks[index])
        if mask.shape != size:
            raise VsodError(
                f"{self.masks[index]} is {mask.shape[1]}x{mask.shape[0]} but its frame is "
                f"{size[1]}x{size[0]}: save both at one size"
            )
        return mask

    def read(self, index: int) -> tuple[Pixels, npt.NDArray[np.bool_]]:
        """Read a frame and its mask."""
        frame = read_picture(self.frames[index])
        return frame, self.read_mask(index, frame.shape[:2])


def index_davis(root: str | Path, split: str) -> list[Video]:
    """List the videos of DAVIS 2016's ``"train"`` or ``"val"`` split."""
    root = Path(root).expanduser()
    listings = [root / "ImageSets" / folder / f"{split}.txt" for folder in ("2016", "480p")]
    listing = _require(next(filter(Path.exists, listings), listings[-1]), _DAVIS_HELP)
    # An entry is a video's name, or the path of a frame or mask inside that video's folder.
    entries = map(PurePosixPath, listing.read_text(encoding="utf-8-sig").split())
    names = dict.fromkeys(entry.parent.name or entry.name for entry in entries)
    if not names:
        raise VsodError(f"{listing} lists no videos: {_DAVIS_HELP}")
    return [
        _pair(name, root / "JPEGImages/480p" / name, root / "Annotations/480p" / name, _DAVIS_HELP)
        for name in names
    ]


def index_duts(root: str | Path, part: str = "TR") -> list[Video]:
    """List the pictures of ``DUTS-TR``, or of ``DUTS-TE`` with ``part="TE"``."""
    root = Path(root).expanduser()
    every = _pair("", root / f"DUTS-{part}-Image", root / f"DUTS-{part}-Mask", _DUTS_HELP)
    for index, frame in enumerate(every.frames):
        if index not in every.masks:
            raise VsodError(f"{frame} has no mask of the same name: add one or remove the picture")
    return [Video(frame.stem, [frame], {0: every.masks[i]}) for i, frame in enumerate(every.frames)]


def _pair(name: str, frame_folder: Path, mask_folder: Path, hint: str) -> Video:
    frames, masks = (list_pictures(_require(f, hint)) for f in (frame_folder, mask_folder))
    if not masks:
        raise VsodError(f"{mask_folder} holds no masks: {hint}")
    indices = {frame.stem: index for index, frame in enumerate(frames)}
    for mask in masks:
        if mask.stem not in indices:
            raise VsodError(f"{mask} has no frame of the same name in {frame_folder}")
    return Video(name, frames, {indices[mask.stem]: mask for mask in masks})


def _require(path: Path, hint: str) -> Path:
    if not path.exists():
        raise VsodError(f"{path} does not exist: check the dataset's root. {hint}")
    return path
