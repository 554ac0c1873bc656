import numpy as np
import pytest
from PIL import Image

from tests.helpers import noise_frames, save_picture
from vsod import VsodError
from vsod.media.compositing import TINT, overlay
from vsod.media.masks import read_mask
from vsod.media.pictures import list_pictures, read_picture

MASK = np.kron(noise_frames(1, 5, 7)[0, ..., 0] > 128, np.ones((8, 8), bool))
LEFT = np.arange(56) < 24
WHITE = Image.fromarray(MASK * np.uint8(255))


def with_palette():
    indices = MASK * np.uint8(2)
    indices[~MASK & (np.arange(56) < 9)] = 255
    image = Image.fromarray(indices)
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0] + [224, 224, 192] * 253)
    return image


MASK_FILES = {
    "0 and 255": WHITE,
    "0 and 1": Image.fromarray(MASK.astype(np.uint8)),
    "one bit": Image.fromarray(MASK),
    "soft": Image.fromarray(np.where(MASK, 129, 128).astype(np.uint8)),
    "16 bits": Image.fromarray(np.where(MASK, 65535, 900).astype(np.uint16)),
    "RGB": WHITE.convert("RGB"),
    "grey and alpha": WHITE.convert("LA"),
    "grey palette": WHITE.convert("P"),
    "web palette": WHITE.convert("RGB").convert("P"),
    "adaptive palette": WHITE.convert("RGB").quantize(),
    "colour palette with void": with_palette(),
    "that palette as RGB": with_palette().convert("RGB"),
    "that palette, reordered": with_palette().remap_palette([2, 0, *range(3, 255), 1, 255]),
    "a label for each object": Image.fromarray((MASK * (1 + np.arange(56) % 3)).astype(np.uint8)),
    "palette colours as grey": Image.fromarray(
        (MASK * (38 + np.arange(56) % 2 * 37)).astype(np.uint8)
    ),
    "background of 3": Image.fromarray(np.where(MASK, 255, 3).astype(np.uint8)),
    "red on black": Image.fromarray(MASK[..., None] * np.array([255, 0, 0], np.uint8)),
    "white on a clear layer": Image.merge("LA", [Image.new("L", WHITE.size, 255), WHITE]),
    "black on a clear layer": Image.merge("LA", [Image.new("L", WHITE.size, 0), WHITE]),
    "red on white": Image.fromarray(np.where(MASK[..., None], [255, 0, 0], 255).astype(np.uint8)),
    "labels with void": Image.fromarray(np.where(MASK, 1, LEFT * 255).astype(np.uint8)),
    "a grey for each object": Image.fromarray((MASK * np.where(LEFT, 100, 200)).astype(np.uint8)),
    "16 bits, dark": Image.fromarray(MASK * np.uint16(1000)),
    "half-clear red": Image.fromarray(MASK[..., None] * np.array([255, 0, 0, 128], np.uint8)),
    "a cut-out": Image.fromarray(np.dstack([noise_frames(1, seed=1)[0], WHITE])),
}


@pytest.mark.parametrize("image", MASK_FILES.values(), ids=MASK_FILES)
def test_every_way_to_store_a_mask_means_the_same(image, tmp_path):
    image.save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png"), MASK)


def test_a_mask_in_false_colours_is_not_guessed_at(tmp_path):
    viridis = np.where(MASK[..., None], [253, 231, 36], [68, 1, 84]).astype(np.uint8)
    with pytest.raises(VsodError, match="save it in grey"):
        read_mask(save_picture(tmp_path / "mask.png", viridis))


def test_exif_orientation_is_applied(tmp_path):
    upright, exif = noise_frames(1)[0], Image.Exif()
    exif[0x0112] = 6
    path = save_picture(tmp_path / "phone.png", np.rot90(upright), exif=exif)
    assert np.array_equal(read_picture(path), upright)


def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path):
    grey = noise_frames(1)[0, ..., 0]
    path = save_picture(tmp_path / "deep.png", grey.astype(np.uint16) * 257)
    assert np.array_equal(read_picture(path), np.dstack([grey] * 3))


def test_an_animation_is_not_taken_for_its_first_frame(tmp_path):
    first, second = noise_frames(2)
    path = tmp_path / "moving.webp"
    save_picture(path, first, save_all=True, append_images=[Image.fromarray(second)])
    with pytest.raises(VsodError, match="several pictures"):
        read_picture(path)


def test_pictures_are_listed_naturally_without_strays(tmp_path):
    for name in ("f10.png", "f2.JPG", "F1.bmp", "._f2.JPG", "Thumbs.db"):
        (tmp_path / name).touch()
    assert [path.name for path in list_pictures(tmp_path)] == ["F1.bmp", "f2.JPG", "f10.png"]


def test_the_overlay_tints_the_object_alone():
    frame = noise_frames(1)[0]
    tinted = overlay(frame, np.asarray(WHITE))
    assert np.array_equal(tinted[~MASK], noise_frames(1)[0][~MASK])
    assert np.abs(tinted[MASK] - (frame[MASK] + np.array(TINT)) / 2).max() <= 1


def test_colours_hidden_by_transparency_stay_hidden(tmp_path):
    frame = noise_frames(1)[0]
    path = save_picture(tmp_path / "cutout.png", np.dstack([frame, np.asarray(WHITE)]))
    assert np.array_equal(read_picture(path), np.where(MASK[..., None], frame, 255))
