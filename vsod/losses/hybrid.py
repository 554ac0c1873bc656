"""The BCE + IoU + SSIM loss that DCFNet trains with."""

import torch
import torch.nn.functional as F
from kornia.metrics import ssim
from torch import Tensor, nn

SSIM_WINDOW = 11
# On an empty mask, marking this share of the frame costs half of the largest IoU loss.
EMPTY_TOLERANCE = 0.02


def iou_loss(maps: Tensor, masks: Tensor) -> Tensor:
    """One minus the soft intersection over union, averaged over ``[N, 1, H, W]`` images.

    On an empty mask the plain ratio is 0 whatever the map, and would teach nothing. There, both of
    its terms get a small area added.
    """
    intersection = (maps * masks).sum(dim=(1, 2, 3))
    area = masks.sum(dim=(1, 2, 3))
    union = maps.sum(dim=(1, 2, 3)) + area - intersection
    slack = (area == 0) * EMPTY_TOLERANCE * masks[0].numel()
    return 1 - ((intersection + slack) / (union + slack)).mean()


def ssim_loss(maps: Tensor, masks: Tensor) -> Tensor:
    """One minus the mean SSIM of ``[N, 1, H, W]`` images, with the released code's zero padding."""
    padding = [SSIM_WINDOW // 2] * 4
    padded = F.pad(maps, padding), F.pad(masks, padding)
    return 1 - ssim(*padded, SSIM_WINDOW, padding="valid").mean()


class HybridLoss(nn.Module):
    """A weighted sum of BCE, IoU and SSIM losses, computed in float32.

    It is a mean over frames. The released code sums over a clip, which only scales the gradient.

    Args:
        bce: Weight of the binary cross-entropy.
        iou: Weight of ``iou_loss``.
        ssim: Weight of ``ssim_loss``. A term with weight 0 is not computed.

    Examples:
        >>> masks = (torch.rand(2, 4, 1, 32, 32) > 0.5).float()
        >>> bool(HybridLoss()(40 * masks - 20, masks) < 1e-4)
        True
    """

    def __init__(self, bce: float = 1.0, iou: float = 1.0, ssim: float = 1.0) -> None:
        super().__init__()
        self.bce, self.iou, self.ssim = bce, iou, ssim

    def forward(self, logits: Tensor, masks: Tensor) -> Tensor:
        """Compare logits with masks in [0, 1], both ``[B, T, 1, H, W]`` or ``[B, 1, H, W]``."""
        with torch.autocast(logits.device.type, enabled=False):
            logits, masks = logits.float().flatten(0, -4), masks.float().flatten(0, -4)
            maps = logits.sigmoid()
            loss = self.bce * F.binary_cross_entropy_with_logits(logits, masks)
            for weight, term in ((self.iou, iou_loss), (self.ssim, ssim_loss)):
                if weight:
                    loss = loss + weight * term(maps, masks)
            return loss
