import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsod.metrics import SaliencyMetrics

Y, X = np.mgrid[:6, :8]
TEXTURE = ((37 * Y + 23 * X + 11 * X * Y) % 200 + 20) // 2
BOX = np.s_[1:4, 2:5]


def textured(mask):
    return TEXTURE + 40 * mask


def score(grey, mask):
    metrics = SaliencyMetrics()
    metrics.update(grey.astype(np.uint8)[None], mask[None])
    return {name: value.item() for name, value in metrics.compute().items()}


def boxed(box):
    mask = np.zeros((6, 8), bool)
    mask[box] = True
    return mask


# S, MAE, adaptive F, max F and mean F, from the DAVSOD toolbox.
@pytest.mark.parametrize(
    ("box", "predict", "expected"),
    [
        (BOX, textured, [0.555680, 0.354497, 0.684211, 0.776119, 0.438015]),
        (np.s_[2:4, 2:4], textured, [0.443544, 0.392760, 0.590909, 0.590909, 0.255731]),
        (np.s_[2, 3], textured, [0.327623, 0.502412, 0, 0.049430, 0.016625]),
        (np.s_[:0], textured, [0.507895, 0.492105, 0, 0, 0]),
        (np.s_[:], textured, [0.492105, 0.507895, 0.158537, 1, 0.725191]),
        (BOX, lambda mask: 51 + 0 * mask, [0.432399, 0.3125, 0, 0.230769, 0.046875]),
        (BOX, lambda mask: 255 * mask, [1, 0, 1, 1, 0.996995]),
        (BOX, lambda mask: 255 * ~mask, [0, 1, 0, 0.230769, 0.000901]),
    ],
)
def test_the_toolboxs_values(box, predict, expected):
    scores = score(predict(boxed(box)), boxed(box))
    names = ["s_measure", "mae", "adaptive_f", "max_f", "mean_f"]
    assert [scores[name] for name in names] == pytest.approx(expected, abs=1e-6)


def test_an_object_on_the_edge_is_not_nan():
    mask = boxed(np.s_[5, 2:5])
    assert score(textured(mask), mask)["s_measure"] == pytest.approx(0.407672, abs=1e-6)


@given(st.integers(0, 1000), st.sampled_from([0, 0.1, 0.5, 1]))
def test_e_follows_its_definition(seed, share):
    random = np.random.default_rng(seed)
    grey, mask = random.integers(30, 200, (6, 8)), random.random((6, 8)) < share
    curve = []
    for threshold in range(256):
        binary = 255 * (grey - grey.min()) >= threshold * np.ptp(grey)
        b, g = binary - binary.mean(), mask - mask.mean()
        aligned = (1 + 2 * b * g / (b**2 + g**2 + 2**-52)) ** 2 / 4
        curve.append((aligned if np.ptp(g) else binary == mask).sum() / 47)
    scores = score(grey, mask)
    assert [scores["max_e"], scores["mean_e"]] == pytest.approx([max(curve), np.mean(curve)])


@pytest.mark.parametrize("level", [1, 129, 255])
def test_masks_mean_the_same_at_any_level(level):
    mask = boxed(BOX)
    assert score(textured(mask), mask * np.uint8(level)) == score(textured(mask), mask)


def test_each_video_counts_once_however_its_frames_arrive():
    mask = boxed(BOX)[None]
    right, wrong = mask * np.uint8(255), ~mask * np.uint8(255)
    metrics = SaliencyMetrics(["mae"])
    metrics.update(right.repeat(2, 0), mask.repeat(2, 0), video="long")
    metrics.update(wrong, mask, video="short")
    metrics.update(right, mask, video="long")
    assert metrics.compute() == {"mae": 0.5, "videos": 2, "frames": 4}


def test_float_maps_are_refused():
    with pytest.raises(ValueError, match="uint8"):
        SaliencyMetrics().update(np.zeros((1, 4, 4)), np.zeros((1, 4, 4), bool))
