"""Which part of a dataset is for training, and which is held out."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

import charset_normalizer

from vsod.data.benchmarks import BENCHMARKS
from vsod.errors import VsodError
from vsod.media.pairing import name_key, stem_key
from vsod.media.pictures import PICTURE_SUFFIXES, list_folders

Part = TypeVar("Part")

ALL = "all"
# What stands in for a split that a dataset lacks. DAVIS's val is the papers' test set.
_STAND_INS = {"train": ("train",), "val": ("val", "test"), "test": ("test", "val")}
_FOLDERS = {
    "train": r"(.*[-_ ])?train(ing)?[-_ ]?(set)?|DUTS-TR",
    "val": r"(.*[-_ ])?val(id|idation)?[-_ ]?(set)?",
    "test": r"(.*[-_ ])?test(ing)?[-_ ]?(set)?|DUTS-TE|(.*[-_ ])?Easy[-_ ]?35",
}
# DAVIS 2017 also carries 2016's lists, but its merged masks are not those of 2016.
_LIST_FOLDERS = ("ImageSets/480p", "ImageSets/2017", "ImageSets/2016", "ImageSets", ".")


class NoSuchSplitError(VsodError):
    """A dataset lacks the split that was asked for."""


def split_folders(root: Path, wanted: str) -> dict[str, Path]:
    """Return the subfolders that are splits, such as ``Trainingset`` and ``Testset``."""
    folders, splits = list_folders(root), {}
    for split, pattern in _FOLDERS.items():
        match [f for f in folders if re.fullmatch(pattern, f.name, re.IGNORECASE)]:
            case [folder]:
                splits[split] = folder
            case [first, second, *_] if split == wanted:
                raise VsodError(f"{root} holds {first.name} and {second.name}: give one of them")
    others = {f.name: f for f in folders if f not in splits.values()}
    # A video may be called "train", as one of DAVIS's is. Its neighbours then give it away.
    return splits | others if splits and len(others) <= 2 * (len(splits) > 1) else {}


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
            return f"{benchmark.name} {name}", chosen
    return choose({}, wanted, root) if wanted not in _STAND_INS else (ALL, list(videos))


def _lists(root: Path) -> dict[str, Path]:
    lists: dict[str, Path] = {}
    for folder in _LIST_FOLDERS:
        for path in sorted((root / folder).glob("[!.]*.[tT][xX][tT]")):
            if folder.startswith("ImageSets/"):
                lists[f"{path.parent.name}/{path.stem}"] = path
            if folder.startswith("ImageSets/") or path.stem.lower() in _STAND_INS:
                lists.setdefault(path.stem.lower(), path)
    return lists


def _read_list(path: Path, videos: Collection[str]) -> list[str]:
    """An entry is a video's name, or the path of a frame or mask."""
    known = {stem_key(name): name for name in videos}
    chosen: dict[str, None] = {}
    for line in str(charset_normalizer.from_path(path).best() or "").splitlines():
        if not (entry := line.strip().strip('"').rstrip("/\\")):
            continue
        *folders, last = re.split(r"[/\\]", entry)
        is_picture = Path(last).suffix.lower() in PICTURE_SUFFIXES
        names = [*folders[-1:], Path(last).stem] if is_picture else [last]
        found = [known[key] for key in map(stem_key, names) if key in known]
        if not found:
            raise VsodError(f"{path} lists {names[0]!r}, which the dataset lacks: add or unlist it")
        chosen[found[0]] = None
    if not chosen:
        raise VsodError(f"{path} lists no videos: write one name on each line")
    return list(chosen)
