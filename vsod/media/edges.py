"""Making a mask's edges follow its picture."""

import cv2
import numpy as np
import torch
from kornia.filters import guided_blur
from torch import Tensor

from vsod.arrays import Pixels, box_around

# The filter's coefficients are fitted on a grid about this fine, in windows of this many cells.
_CELLS, _WINDOW = 320, 5
_SMOOTHING = 1e-4
# Filtering spreads a faint halo both ways, which would show as a veil. It is cut off at this level.
_VEIL = 0.15


def refine_edges(frame: Pixels, mask: Pixels) -> Pixels:
    """Return an alpha matte for a frame and its mask, by the fast guided filter."""
    step = max(round(max(mask.shape) / _CELLS), 1)
    alpha, seen = np.zeros_like(mask), mask > _VEIL * 255
    if not seen.any():
        return alpha
    # The box starts on the grid, so that edges do not shimmer when it moves.
    box = box_around(seen, margin=_WINDOW * step, grid=step)
    height, width = mask[box].shape
    window = (_WINDOW - 1) * step + 1
    guide, rough = (_planes(pixels[box], step) for pixels in (frame, mask))
    matte = guided_blur(guide, rough, window, _SMOOTHING, "replicate", step)
    matte = matte[0, 0, :height, :width].sub_(_VEIL).div_(1 - 2 * _VEIL).clamp_(0, 1)
    alpha[box] = matte.mul_(255).round_().byte().numpy()
    return alpha


def _planes(pixels: Pixels, step: int) -> Tensor:
    """Return ``[1, C, H, W]`` in [0, 1], with sides padded to multiples of ``step``."""
    below, beside = (-side % step for side in pixels.shape[:2])
    padded = cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    return torch.from_numpy(np.stack(cv2.split(padded)))[None].float().div_(255)
