import pytest
import torch

from vsod.losses import HybridLoss


@pytest.mark.parametrize(
    ("weights", "expected"),
    [((1, 0, 0), 0.780572), ((0, 1, 0), 0.808337), ((0, 0, 1), 1.011017), ((1, 1, 1), 2.599926)],
)
@pytest.mark.parametrize("autocast", [False, True])
def test_the_terms_have_the_released_values(weights, expected, autocast):
    y, x = torch.meshgrid(torch.arange(16), torch.arange(20), indexing="ij")
    logits = (((37 * y + 23 * x + 11 * x * y) % 200 + 20) / 255).logit()
    mask = torch.zeros(16, 20)
    mask[4:12, 5:15] = 1
    with torch.autocast("cpu", enabled=autocast):
        for leading in [(1, 1), (2, 3, 1)]:
            loss = HybridLoss(*weights)(
                logits.expand(*leading, 16, 20), mask.expand(*leading, 16, 20)
            )
            assert loss.item() == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("level", [-200.0, 0.0, 200.0])
def test_an_empty_mask_gives_finite_gradients(level):
    logits = torch.full((1, 1, 8, 8), level, requires_grad=True)
    loss = HybridLoss()(logits, torch.zeros(1, 1, 8, 8))
    loss.backward()
    assert loss.isfinite()
    assert logits.grad.isfinite().all()


def test_the_iou_term_pushes_a_map_down_where_the_mask_is_empty():
    iou, empty = HybridLoss(bce=0, ssim=0), torch.zeros(1, 1, 10, 10)
    logits = torch.full_like(empty, 0.02).logit().requires_grad_()
    (loss := iou(logits, empty)).backward()
    assert loss.item() == pytest.approx(0.5)
    assert (logits.grad > 0).all()
    assert iou(empty - 50, empty) < 1e-6
