import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from tests.helpers import noise_frames, save_picture
from vsod import Preview, VsodError
from vsod.media.compositing import compositor
from vsod.media.edges import refine_edges

SHAPE = np.hypot(*np.ogrid[-360:360, -640:640]) < 200
FRAME = np.where(SHAPE[..., None], [220, 40, 40], [30, 90, 60]).astype(np.uint8)
# As a network gives it: soft, and a little off.
MASK = np.roll(Image.fromarray(SHAPE * np.uint8(255)).filter(ImageFilter.BoxBlur(5)), 2, axis=1)
INSIDE, OUTSIDE = np.s_[360, 640], np.s_[5, 5]


def test_edges_follow_the_picture():
    error, refined_error = (
        np.abs(m - 255.0 * SHAPE).sum() for m in (MASK, refine_edges(FRAME, MASK))
    )
    assert refined_error < error / 2


@given(st.integers(1, 700), st.integers(1, 9), st.booleans(), st.sampled_from([0, 255]))
def test_a_plain_mask_stays_plain_at_any_size(long, short, portrait, level):
    size = (long, short) if portrait else (short, long)
    mask = np.full(size, level, np.uint8)
    assert np.array_equal(refine_edges(noise_frames(1, *size)[0], mask), mask)


def test_masks_stay_the_networks_own_unless_thresholded():
    assert compositor("mask")(FRAME, MASK) is MASK
    assert np.array_equal(compositor("mask", threshold=0.5)(FRAME, MASK), (MASK >= 128) * 255)


def test_a_cutout_keeps_the_object_and_erases_the_rest():
    cut = compositor("cutout")(FRAME, MASK)
    assert cut[INSIDE].tolist() == [220, 40, 40, 255]
    assert not cut[cut[..., 3] == 0].any()
    assert cut[OUTSIDE][3] == 0


@pytest.mark.parametrize(("background", "color"), [("white", [255] * 3), ("#00f", [0, 0, 255])])
def test_a_background_of_one_colour(background, color):
    replaced = compositor("background", background)(FRAME, MASK)
    assert [replaced[INSIDE].tolist(), replaced[OUTSIDE].tolist()] == [[220, 40, 40], color]


def test_a_background_picture_is_cropped_and_not_squeezed(tmp_path):
    scenery = np.zeros((400, 100, 3), np.uint8)
    scenery[150:250] = 200
    replaced = compositor("background", save_picture(tmp_path / "tall.png", scenery))(FRAME, MASK)
    assert replaced[OUTSIDE].tolist() == [200] * 3


def test_a_blurred_background_loses_its_detail_and_gains_no_halo():
    frame = FRAME + noise_frames(1, *SHAPE.shape)[0] // 8
    blurred = compositor("background", "blur")(frame, MASK)
    assert np.array_equal(blurred[300:400, 600:700], frame[300:400, 600:700])
    assert blurred[:100].std(axis=(0, 1)).max() < 2
    assert blurred[360, 640 + 215, 0] < 70


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("background", "gren"), "no colour and no file"),
        (("mask", "white"), "add --mode background"),
        (("mask", None, 128), "from 0 to below 1"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(VsodError, match=message):
        compositor(*arguments)


@pytest.mark.parametrize("mask", [np.ones((9, 9)), np.ones((1, 720, 1280)), np.ones((9, 9), bool)])
def test_a_preview_fits_a_mask_to_its_frame(mask):
    tinted = np.asarray(Preview([FRAME * 0], [mask]).strip())
    assert np.unique(tinted.reshape(-1, 3), axis=0).tolist() == [[127, 0, 55]]
