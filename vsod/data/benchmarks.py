"""What is known of the public benchmarks: where to get them, and their official splits."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

_DAVSOD_PAGE = "github.com/DengPingFan/DAVSOD"
_RGBD_PAGE = "github.com/DengPingFan/D3NetBenchmark"
_BY_VIDEO = "<video>/Imgs/*.jpg beside <video>/ground-truth/*.png"


@dataclass(frozen=True)
class Selection:
    """A benchmark's videos in one split: the ``count`` names that fit ``pattern``."""

    pattern: str
    count: int

    @classmethod
    def of(cls, names: str) -> "Selection":
        return cls("|".join(names.split()), len(names.split()))

    def among(self, videos: Collection[str]) -> list[str]:
        return [name for name in videos if re.fullmatch(self.pattern, name, re.IGNORECASE)]


@dataclass(frozen=True)
class Benchmark:
    """A public dataset.

    Attributes:
        name: For reports.
        folder: A pattern found in the usual names of its folder.
        source: Where to get it.
        tree: What it unpacks to.
        held_out: Its splits, for copies that come without lists. The other videos are ``train``.
        needs_folder_name: Its videos' names are too common to tell it by.
        has_train: Whether the other videos are for training, or left out of the benchmark.
    """

    name: str
    folder: str
    source: str
    tree: str
    held_out: dict[str, Selection] = field(default_factory=dict)
    needs_folder_name: bool = False
    has_train: bool = True

    def is_named_in(self, root: Path) -> bool:
        return bool(re.search(self.folder, "/".join(root.absolute().parts[-2:]), re.IGNORECASE))

    def splits(self, root: Path, videos: Collection[str]) -> dict[str, list[str]]:
        """Return the official splits of these videos, or none if they are another dataset's."""
        found = {name: selection.among(videos) for name, selection in self.held_out.items()}
        # A copy that lacks a few videos must not train on the rest.
        splits = {name: v for name, v in found.items() if 2 * len(v) > self.held_out[name].count}
        if not splits or (self.needs_folder_name and not self.is_named_in(root)):
            return {}
        held_out = {video for names in found.values() for video in names}
        train = [video for video in videos if video not in held_out and self.has_train]
        return splits | ({"train": train} if train else {})


_DAVIS_2016_VAL = """blackswan bmx-trees breakdance camel car-roundabout car-shadow cows dance-twirl
    dog drift-chicane drift-straight goat horsejump-high kite-surf libby motocross-jump
    paragliding-launch parkour scooter-black soapbox"""
# As RCRNet and DCFNet list them.
_VOS_TEST = """3 8 16 19 21 29 36 42 43 47 49 58 65 68 74 76 85 93 98 100 106 108 110 121 132 134
    172 189 194 195 210 211 214 224 227 232 254 264 266 274"""
_VOS_VAL = """5 7 10 13 14 18 24 28 31 37 39 57 62 72 77 84 92 94 95 97 101 105 109 113 120 133 148
    158 180 196 203 204 208 209 213 219 223 228 260 269"""
_FBMS_TEST = """camel01 cars1 cars4 cars5 cars10 cats01 cats03 cats06 dogs01 dogs02 farm01
    giraffes01 goats01 horses02 horses04 horses05 lion01 marple2 marple4 marple6 marple7 marple9
    marple12 people03 people1 people2 rabbits02 rabbits03 rabbits04 tennis"""
# The saliency papers leave out the fourteenth, penguin.
_SEGTRACK_TEST = """birdfall bird_of_paradise bmx cheetah drift frog girl hummingbird monkey
    monkeydog parachute soldier worm"""

BENCHMARKS = (
    Benchmark(
        "DAVIS 2016",
        "davis",
        "davischallenge.org",
        "JPEGImages/480p/<video>/*.jpg beside Annotations/480p/<video>/*.png and ImageSets",
        {"val": Selection.of(_DAVIS_2016_VAL)},
    ),
    Benchmark(
        "DAVSOD",
        "davsod",
        _DAVSOD_PAGE,
        "<video>/Imgs/*.png beside <video>/GT_object_level/*.png",
        {"test": Selection(r"select_?06(0[6-9]|[1-8]\d|9[0-8])([-_]\d+)?", 35)},  # Easy-35.
    ),
    Benchmark("ViSal", "visal", _DAVSOD_PAGE, _BY_VIDEO),
    Benchmark(
        "VOS",
        r"(?<![a-z-])vos(?![a-z])",
        _DAVSOD_PAGE,
        _BY_VIDEO,
        {"test": Selection.of(_VOS_TEST), "val": Selection.of(_VOS_VAL)},
        needs_folder_name=True,
    ),
    Benchmark(
        "SegTrack-v2",
        "segtrack|segv2",
        _DAVSOD_PAGE,
        _BY_VIDEO,
        {"test": Selection.of(_SEGTRACK_TEST)},
        has_train=False,
    ),
    Benchmark("FBMS", "fbms", _DAVSOD_PAGE, _BY_VIDEO, {"test": Selection.of(_FBMS_TEST)}),
    Benchmark(
        "DUTS",
        "duts",
        "saliencydetection.net/duts",
        "DUTS-TR-Image/*.jpg beside DUTS-TR-Mask/*.png",
    ),
    Benchmark(
        "the RGB-D benchmark",
        r"nju(2k|d)|nlpr|stere|ssd(?=[^/]*$)",
        _RGBD_PAGE,
        "RGB/*.jpg beside depth/*.png and GT/*.png",
    ),
)


def expected_tree(root: Path) -> str:
    """Say what a dataset's folder should hold and, if its name is known, where to get it."""
    for benchmark in BENCHMARKS:
        if benchmark.is_named_in(root):
            return f"get {benchmark.name} from {benchmark.source}, as {benchmark.tree}"
    return "lay it out as frames/<video>/*.jpg beside masks/<video>/*.png"
