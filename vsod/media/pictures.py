"""Finding, reading and writing picture files."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageOps

from vsod.errors import VsodError

Pixels = npt.NDArray[np.uint8]

PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tga"}
    | {".tif", ".tiff", ".webp"}
    # Pillow lacks these. Listing them makes such a frame an error instead of a silent gap.
    | {".heic", ".heif", ".jxl"}
)
VOID_INDEX = 255
# Not MPO: the further pictures in a phone's JPEG are previews and depth maps.
_ANIMATED_FORMATS = ("AVIF", "PNG", "TIFF", "WEBP")


def list_folder(folder: Path) -> list[Path]:
    """Return a folder's visible entries in natural order, so that 2 comes before 10."""
    return sorted((p for p in folder.iterdir() if not p.name.startswith(".")), key=_natural_key)


def list_pictures(folder: Path) -> list[Path]:
    """Return the picture files directly inside a folder, in natural order."""
    return [path for path in list_folder(folder) if path.suffix.lower() in PICTURE_SUFFIXES]


def read_picture(path: Path) -> Pixels:
    """Read a picture as upright uint8 RGB, ``[H, W, 3]``, on white where it is transparent."""
    with _opened(path) as opened:
        image = _eight_bit(opened)
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return np.array(image.convert("RGB"))


def read_mask(path: Path) -> npt.NDArray[np.bool_]:
    """Read a mask as Boolean ``[H, W]``.

    The object is what lies above 128, or at 1 in a mask of zeros and ones. In a palette mask
    with colours, it is every index but 0 (background) and 255 (void).
    """
    with _opened(path) as image:
        if image.mode == "P" and np.ptp(np.asarray(image.convert("RGB")), axis=2).any():
            indices = np.asarray(image)
            return (indices != 0) & (indices != VOID_INDEX)
        grey = np.asarray(image if image.mode.startswith("I") else image.convert("L"))
    top = int(grey.max())
    return grey > (0 if top <= 1 else 128 if top <= 255 else 128 * 257)


def write_png(path: Path, pixels: Pixels) -> None:
    """Write grey or RGB pixels as an 8-bit PNG."""
    # Run-length coding is several times faster than zlib's default, and as small for masks.
    Image.fromarray(pixels).save(path, "PNG", compress_type=zlib.Z_RLE)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            if image.format in _ANIMATED_FORMATS and getattr(image, "is_animated", False):
                raise VsodError(f"{path} holds several pictures: save it as a video or as frames")
            ImageOps.exif_transpose(image, in_place=True)
            yield image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise VsodError(f"cannot read the picture {path}: {error}") from error


def _eight_bit(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips 16-bit grey instead of scaling it.
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image


def _natural_key(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
