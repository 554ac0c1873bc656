"""Which part of a dataset is for training, and which is held out."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

import charset_normalizer

from vsod.data.benchmarks import BENCHMARKS
from vsod.errors import VsodError
from vsod.media.pairing import name_key, stem_key
from vsod.media.pictures import PICTURE_SUFFIXES, holds_pictures, list_folders

Part = TypeVar("Part")

ALL = "all"
# What stands in for a split that a dataset lacks. DAVIS's val is the papers' test set.
_STAND_INS = {"train": ("train",), "val": ("val", "test"), "test": ("test", "val")}
_ENDING = r"[-_ ]?(set|data|dataset|split|list|[0-9]{4})?"
_NAMES = {
    "train": rf"(.*[-_ ])?train(ing)?{_ENDING}|DUTS-TR",
    "val": rf"(.*[-_ ])?(val|valid|validation|eval){_ENDING}",
    "test": rf"(.*[-_ ])?(test(ing)?{_ENDING}|Easy[-_ ]?35)|DUTS-TE",
    "Normal-25": r"(.*[-_ ])?Normal[-_ ]?25",
    "Difficult-20": r"(.*[-_ ])?Difficult[-_ ]?20",
}
# DAVIS 2017 also carries 2016's lists, but its merged masks are not those of 2016.
_LIST_FOLDERS = ("ImageSets/480p", "ImageSets/2017", "ImageSets/*", "ImageSets", "split*", ".")


class NoSuchSplitError(VsodError):
    """A dataset lacks the split that was asked for."""


def split_folders(root: Path) -> dict[str, list[Path]]:
    """Return the subfolders that are splits, such as ``Trainingset`` and ``Testset``."""
    splits, others = defaultdict(list), []
    for folder in list_folders(root):
        if split := _split_named(folder.name):
            splits[split].append(folder)
        else:
            others.append(folder)
    others = list(filter(holds_pictures, others)) if splits else []
    if len(splits) == 1 and others:
        return {}  # A video may be called "train", as one of DAVIS's is.
    if len(others) > len(splits):
        raise VsodError(
            f"{root} mixes folders named like splits with others, such as {others[0].name}: "
            "give one split's folder, or rename the videos"
        )
    named = {folder.name: [folder] for folders in splits.values() for folder in folders}
    return named | splits


def _split_named(name: str) -> str | None:
    fits = (split for split, names in _NAMES.items() if re.fullmatch(names, name, re.IGNORECASE))
    return next(fits, None)


def choose(splits: Mapping[str, Part], wanted: str, root: Path) -> tuple[str, Part]:
    """Return the name and content of the split that answers to ``wanted``."""
    names = {name_key(name): name for name in splits}
    for candidate in _STAND_INS.get(wanted, (wanted,)):
        if name := names.get(name_key(candidate)):
            return name, splits[name]
    raise NoSuchSplitError(
        f"{root} has no split {wanted!r}: choose from {', '.join([*splits, ALL])}"
    )


def select_videos(root: Path, videos: Collection[str], wanted: str) -> tuple[str, list[str]]:
    """Return a split's description and videos, from the dataset's lists or the official ones."""
    if wanted == ALL:
        return ALL, list(videos)
    if lists := _lists(root):
        _, path = choose(lists, wanted, root)
        return str(path.relative_to(root).with_suffix("")), _read_list(path, videos)
    for benchmark in BENCHMARKS:
        if splits := benchmark.splits(root, videos):
            name, chosen = choose(splits, wanted, root)
            expected = benchmark.held_out[name].count if name in benchmark.held_out else 0
            shortfall = (
                f", only {len(chosen)} of its {expected} videos" if len(chosen) < expected else ""
            )
            return f"the list of {benchmark.name} {name}{shortfall}", chosen
    return choose({}, wanted, root) if wanted not in _STAND_INS else (ALL, list(videos))


def _lists(root: Path) -> dict[str, Path]:
    lists: dict[str, Path] = {}
    for folder in _LIST_FOLDERS:
        for path in sorted(root.glob(f"{folder}/[!.]*.[tT][xX][tT]")):
            if split := _split_named(path.stem):
                lists.setdefault(split, path)
            if folder.startswith("ImageSets/"):
                lists.setdefault(path.stem, path)
                lists[f"{path.parent.name}/{path.stem}"] = path
    return lists


def _read_list(path: Path, videos: Collection[str]) -> list[str]:
    """An entry is a video's name, or the path of a frame or mask."""
    known = {name_key(name): name for name in videos}
    chosen: dict[str, None] = {}
    for line in str(charset_normalizer.from_path(path).best() or "").splitlines():
        if not (entry := line.strip().strip('"').rstrip("/\\")):
            continue
        *folders, last = re.split(r"[/\\]", entry)
        is_picture = Path(last).suffix.lower() in PICTURE_SUFFIXES
        names = [*folders[-1:], Path(last).stem] if is_picture else [last]
        found = [
            known[key] for key in (*map(name_key, names), *map(stem_key, names)) if key in known
        ]
        if not found:
            raise VsodError(f"{path} lists {names[0]!r}, which the dataset lacks: add or unlist it")
        chosen[found[0]] = None
    if not chosen:
        raise VsodError(f"{path} lists no videos: write one name on each line")
    return list(chosen)
