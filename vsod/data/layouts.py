"""The ways in which datasets arrange their files, as data for ``vsod.data.indexer``."""

import re
from dataclasses import dataclass
from typing import Literal

# Folder names here and below are patterns. Case is ignored, and earlier alternatives win.
FOLDER_NAMES = {
    "frames": "frames?|JPEGImages|imgs?|images?|RGB|DUTS-T.-Image",
    "masks": "GT_object_level|Annotations|Annotations_unsupervised|ground[-_]?truth|GTs?|masks?"
    "|labels?|DUTS-T.-Mask",
    "flow": "flows?|JPEGFlows|OF_FlowNet2",
    "depth": "depths?",
}
# FBMS keeps the confidence of its labels among them.
IGNORED_MASKS = r"PROB.*\.p[gp]m$"


@dataclass(frozen=True)
class Layout:
    """Where a dataset keeps its frames, masks, flow and depth.

    Attributes:
        name: For reports.
        tree: The path to each kind of file, where ``{kind}`` is one of :data:`FOLDER_NAMES` and
            ``{video}`` is each video's folder.
        frames: Another path for the frames.
        masks: Another path for the masks. Without ``{video}``, they pair by file name alone.
        pictures: Whether a folder's pictures are a video, stills, or videos told apart by prefix.
        videos: The pattern that every video's folder must fit.
        has_frames: Whether there is more than the masks.
    """

    name: str
    tree: str
    frames: str | None = None
    masks: str | None = None
    pictures: Literal["video", "stills", "prefixed"] = "video"
    videos: str = ".*"
    has_frames: bool = True

    @property
    def is_stills(self) -> bool:
        return self.pictures == "stills"

    def path_of(self, kind: str) -> str:
        """Return the pattern for the folders of one kind of file."""
        own = {"frames": self.frames, "masks": self.masks}.get(kind)
        return (own or self.tree).replace("{kind}", FOLDER_NAMES[kind])


_DAVIS_TREE = "{kind}/480p|1080p|Full-Resolution/{video}"

# The first that fits applies.
LAYOUTS = (
    Layout("DAVIS", _DAVIS_TREE),
    Layout("stills in parts", "{kind}/{video}", pictures="stills", videos=r"part_\d+"),
    Layout("ViSal", "{kind}/{video}", frames="ViSal/{video}", masks="{kind}"),
    Layout("videos by kind", "{kind}/{video}"),
    Layout("one video", "{kind}", frames="frames?"),
    Layout("pooled videos", "{kind}", "Imgs", "GT_object_level|ground-truth", pictures="prefixed"),
    Layout("stills", "{kind}", pictures="stills"),
    Layout("a folder per video", "{video}/{kind}"),
    Layout("FBMS", "{video}/{kind}", frames="{video}", masks="{video}/GroundTruth"),
)

# Enough for scoring, and as benchmarks are often passed around.
MASKS_ONLY_LAYOUTS = (
    Layout("DAVIS masks", _DAVIS_TREE, has_frames=False),
    Layout("masks by kind", "{kind}/{video}", has_frames=False),
    Layout("masks of stills", "{kind}", pictures="stills", has_frames=False),
    Layout("masks by video", "{video}/{kind}", has_frames=False),
    Layout("folders of masks", "{video}/{kind}", masks="{video}", has_frames=False),
    Layout("a folder of masks", "{kind}", masks=".", pictures="stills", has_frames=False),
)


def split_layouts(split: str, has_frames: bool) -> tuple[Layout, ...]:
    """Return the layouts that have a split's folder inside the folder of each kind."""
    tree = f"{{kind}}/{re.escape(split)}"
    return (
        Layout("videos by kind", f"{tree}/{{video}}", has_frames=has_frames),
        Layout("stills", tree, pictures="stills", has_frames=has_frames),
    )
