"""The ways in which datasets arrange their files, as data for :mod:`vsod.data.indexer`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vsod.media.masks import Mask, read_fbms_mask, read_mask

_VIDEO_FRAMES = "frames?|JPEGImages|imgs?|images?"

# Folder names here and below are patterns. Case is ignored, and earlier alternatives win.
FOLDER_NAMES = {
    "frames": f"{_VIDEO_FRAMES}|RGB|DUTS-T.-Image",
    "masks": "GT_object_level|Annotations|Annotations_unsupervised|ground[-_]?truth|GTs?|masks?"
    "|labels?|DUTS-T.-Mask",
    "flow": "flows?|JPEGFlows|OF_FlowNet2",
    "depth": "depths?",
}


@dataclass(frozen=True)
class Layout:
    """Where a dataset keeps its frames, masks, flow and depth.

    Attributes:
        name: For reports.
        tree: The path to each kind of file, where ``{kind}`` is one of :data:`FOLDER_NAMES` and
            ``{video}`` is each video's folder.
        frames: Another path for the frames. ``None`` means the same, and ``""`` that it has none.
        masks: Another path for the masks. Without ``{video}``, they pair by file name alone.
        pictures: Whether a folder's pictures are a video, stills, or videos told apart by prefix.
        videos: The pattern that every video's folder must fit.
        needs: Kinds of file without which this is another layout.
        ignored: A pattern for the names of mask files to pass over.
        mask_reader: Reads one mask file.
    """

    name: str
    tree: str
    frames: str | None = None
    masks: str | None = None
    pictures: Literal["video", "stills", "prefixed"] = "video"
    videos: str = ".*"
    needs: tuple[str, ...] = ()
    ignored: str | None = None
    mask_reader: Callable[[Path], Mask] = read_mask

    def path_of(self, kind: str) -> str:
        """Return the pattern for the folders of one kind of file."""
        own = {"frames": self.frames, "masks": self.masks}.get(kind)
        return (self.tree if own is None else own).replace("{kind}", FOLDER_NAMES[kind])


# The first that fits applies.
LAYOUTS = (
    Layout("DAVIS", "{kind}/480p|1080p|Full-Resolution/{video}"),
    Layout("stills in parts", "{kind}/{video}", pictures="stills", videos=r"part_\d+"),
    Layout("ViSal", "{kind}/{video}", frames="ViSal/{video}", masks="{kind}"),
    Layout("videos by kind", "{kind}/{video}"),
    Layout("one video", "{kind}", frames="frames?"),
    Layout("pooled videos", "{kind}", pictures="prefixed", needs=("flow",)),
    Layout("stills", "{kind}", pictures="stills"),
    Layout("a folder per video", "{video}/{kind}", frames=f"{{video}}/{_VIDEO_FRAMES}"),
    Layout(
        "FBMS",
        "{video}/{kind}",
        frames="{video}",
        masks="{video}/GroundTruth",
        ignored="PROB",
        mask_reader=read_fbms_mask,
    ),
)

# Enough for scoring, and as benchmarks are often passed around.
MASKS_ONLY_LAYOUTS = (
    Layout("DAVIS masks", "{kind}/480p|1080p|Full-Resolution/{video}", frames=""),
    Layout("masks by kind", "{kind}/{video}", frames=""),
    Layout("masks of stills", "{kind}", frames="", pictures="stills"),
    Layout("masks by video", "{video}/{kind}", frames=""),
    Layout("folders of masks", "{video}/{kind}", frames="", masks="{video}"),
    Layout("a folder of masks", "{kind}", frames="", masks=".", pictures="stills"),
)
