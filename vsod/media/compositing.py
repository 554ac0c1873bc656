"""Pictures made from a frame and its mask."""

import numpy as np
from PIL import Image

from vsod.media.pictures import Pixels

TINT = (255, 0, 110)


def overlay(frame: Pixels, mask: Pixels) -> Pixels:
    """Tint a ``[H, W, 3]`` frame where its ``[H, W]`` mask is high, at half opacity at most."""
    picture = Image.fromarray(frame)
    picture.paste(TINT, mask=Image.fromarray(mask >> 1))
    return np.asarray(picture)
