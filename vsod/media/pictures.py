"""Finding, reading and writing picture files."""

import os
import re
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from vsod.arrays import Field, Pixels
from vsod.errors import VsodError

PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tga"}
    | {".tif", ".tiff", ".webp"}
    # Pillow lacks these. Listing them makes such a frame an error instead of a silent gap.
    | {".heic", ".heif", ".jxl"}
)
MAX_PIXELS = 8192 * 8192
FLO_SUFFIX = ".flo"
FLOW_SUFFIXES = PICTURE_SUFFIXES | {FLO_SUFFIX}
# Made by archivers, file servers and Windows.
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
# Not MPO: the further pictures in a phone's JPEG are previews and depth maps.
_ANIMATED_FORMATS = ("AVIF", "PNG", "TIFF", "WEBP")


def list_folder(folder: Path) -> list[Path]:
    """Return a folder's visible entries in natural order, so that 2 comes before 10."""
    return _listed(folder, lambda _: True)


def list_folders(folder: Path) -> list[Path]:
    """Return the folders directly inside a folder, in natural order."""
    return _listed(folder, os.DirEntry.is_dir)


def list_pictures(folder: Path, suffixes: Set[str] = PICTURE_SUFFIXES) -> list[Path]:
    """Return the picture files directly inside a folder, in natural order."""
    return _listed(folder, lambda entry: _suffix(entry) in suffixes)


def holds_pictures(folder: Path, depth: int = 3) -> bool:
    """Whether there is a picture or a flow file in a folder, or a few levels below."""
    with os.scandir(folder) as entries:
        visible = (entry for entry in entries if not entry.name.startswith("."))
        return any(
            depth and holds_pictures(Path(entry), depth - 1)
            if entry.is_dir()
            else _suffix(entry) in FLOW_SUFFIXES
            for entry in visible
        )


def picture_size(path: Path) -> tuple[int, int]:
    """Return the stored width and height, from the header alone."""
    with _reading(path), Image.open(path) as image:
        return image.size


def read_picture(path: Path) -> Pixels:
    """Read a picture as upright uint8 RGB, ``[H, W, 3]``, on white where it is transparent."""
    with opened_picture(path) as opened:
        return on_white(_eight_bit(opened))


def on_white(image: Image.Image) -> Pixels:
    """Return a picture as RGB, with white behind its transparent parts."""
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert("RGB"))


def refuse_oversized(path: Path, width: int, height: int) -> None:
    """Refuse a frame by the size in its header, before it takes any memory."""
    if width * height > MAX_PIXELS:
        raise VsodError(
            f"{path} is {width}x{height}, over the limit of {MAX_PIXELS:,} pixels: scale it down"
        )


def read_depth(path: Path) -> Field:
    """Read a grey picture of any bit depth as float32 ``[H, W]``, in the file's own unit."""
    with opened_picture(path) as image:
        may_be_colored = image.mode in ("P", "RGB", "RGBA")
        if may_be_colored and np.ptp(np.asarray(image.convert("RGB")), axis=2).mean() > 8:
            raise VsodError(f"{path} is in colour: give depth as a grey picture")
        is_deep = image.mode.startswith(("I", "F"))
        return np.nan_to_num(
            np.array(image if is_deep else image.convert("L"), np.float32), posinf=0
        )


def write_png(path: Path, pixels: Pixels) -> None:
    """Write grey, RGB or RGBA pixels as an 8-bit PNG."""
    # OpenCV encodes twice as fast as Pillow, but takes blue first.
    if pixels.ndim == 3:
        order = cv2.COLOR_RGBA2BGRA if pixels.shape[2] == 4 else cv2.COLOR_RGB2BGR
        pixels = np.asarray(cv2.cvtColor(pixels, order), np.uint8)
    path.write_bytes(cv2.imencode(".png", pixels)[1].data)


@contextmanager
def opened_picture(path: Path) -> Iterator[Image.Image]:
    """Open a picture upright. A fault in reading it becomes an error that names the file."""
    with _reading(path), Image.open(path) as image:
        refuse_oversized(path, *image.size)
        if image.format in _ANIMATED_FORMATS and getattr(image, "is_animated", False):
            raise VsodError(f"{path} holds several pictures: save it as a video or as frames")
        ImageOps.exif_transpose(image, in_place=True)
        yield image


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise VsodError(f"cannot read the picture {path}: {error}") from error


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale 16-bit grey down, which Pillow's own conversion would clip."""
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image


def _suffix(entry: os.DirEntry[str]) -> str:
    return f".{entry.name.rpartition('.')[2].lower()}"


def _listed(folder: Path, keep: Callable[[os.DirEntry[str]], bool]) -> list[Path]:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if keep(entry)]
    visible = (name for name in names if not name.startswith(".") and name not in _SYSTEM_FOLDERS)
    return sorted((folder / name for name in visible), key=natural_key)


def natural_key(path: Path) -> tuple[list[str | int], str]:
    """The key by which 2 sorts before 10."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
