"""Making a mask's edges follow its picture."""

import numpy as np
import torch
from kornia.filters import guided_blur

from vsod.media.pictures import Pixels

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
    margin = _WINDOW * step
    spans = (np.flatnonzero(seen.any(axis=axis)) for axis in (1, 0))
    # The box starts on the grid, so that edges do not shimmer when it moves.
    box = tuple(slice(max(s[0] - margin, 0) // step * step, s[-1] + margin) for s in spans)
    height, width = mask[box].shape
    layers = np.dstack([frame[box], mask[box]])
    layers = np.pad(layers, ((0, -height % step), (0, -width % step), (0, 0)), mode="edge")
    planes = torch.from_numpy(layers).movedim(-1, 0)[None].contiguous() / 255
    window = (_WINDOW - 1) * step + 1
    matte = guided_blur(planes[:, :3], planes[:, 3:], window, _SMOOTHING, "replicate", step)
    matte = matte[0, 0, :height, :width].sub_(_VEIL).div_(1 - 2 * _VEIL).clamp_(0, 1)
    alpha[box] = matte.mul_(255).round_().byte().numpy()
    return alpha
