"""Plausible flow for a still picture, so that stills can train a network that reads motion."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vsod.arrays import Field, Mask
from vsod.media.geometry import resize_field

SIDE = 64


def invent_flow(mask: Mask, random: np.random.Generator, moves: float = 0.85) -> Field:
    """Draw flow in which the camera, the masked object and the background each may move.

    It has the faults of estimated flow: loose edges, parts left behind, stray blobs and noise.
    A network that only saw the mask's exact shape move would learn to ignore the picture.

    Args:
        mask: The object.
        random: Draws the motion.
        moves: The probability that the object moves.

    Returns:
        ``[64, 64, 2]`` flow.
    """

    def noise(cells: int, channels: int = 2) -> Tensor:
        grid = torch.from_numpy(random.standard_normal((1, channels, cells, cells), np.float32))
        return F.interpolate(grid, (SIDE, SIDE), mode="bicubic", align_corners=True)

    def sometimes(chance: float, strength: float) -> float:
        return strength * random.lognormal(0, 0.7) * (random.random() < chance)

    def motion(bending: float) -> Tensor:
        return noise(1) + bending * random.random() * noise(int(random.integers(2, 7)))

    shape = torch.from_numpy(resize_field(mask.astype(np.float32), (SIDE, SIDE)))[None, None]
    grid = F.affine_grid(torch.eye(2, 3)[None], list(shape.shape), align_corners=False)
    wobble = random.uniform(0.005, 0.04) * noise(10).movedim(1, -1)
    shape = F.grid_sample(shape, grid + wobble, padding_mode="border", align_corners=False)
    shape = (F.avg_pool2d(shape, 3, 1, 1) * random.uniform(1, 2.5)).clamp(max=1)
    moving_parts = shape * (noise(6, 1) + random.uniform(0, 3)).clamp(0, 1)
    stray_blobs = (noise(int(random.integers(5, 14)), 1) - 1.5).clamp(0, 1)

    camera = sometimes(0.7, 0.6) * (noise(1) + 0.4 * random.random() * noise(2))
    flow = camera + sometimes(moves, 1) * moving_parts * motion(bending=1)
    flow += sometimes(0.4, 0.6) * stray_blobs * motion(bending=1)
    flow += sometimes(1, 0.02) * (noise(8) + noise(24))
    return flow[0].movedim(0, -1).numpy()
