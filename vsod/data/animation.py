"""Clips from still pictures, in which the object and the camera move separately."""

import cv2
import numpy as np

from vsod.data.invented_flow import invent_flow
from vsod.data.scenes import Picture
from vsod.flow.vectors import warp
from vsod.media.geometry import resize_field

# The median step between frames, as a share of the picture's side.
USUAL_SPEED = 0.005
TRACKING_CAMERAS = 0.35
# In grey levels, from lowest to highest.
MOST_NOISE = 8


def animate(still: Picture, length: int, random: np.random.Generator) -> list[Picture]:
    """Warp a still along its flow, or along invented flow if it has none."""
    flow = invent_flow(still.mask, random) if still.guide is None else still.guide
    inside = resize_field(still.mask.astype(np.float32), flow.shape[:2]) > 0.5
    if inside.any() and random.random() < TRACKING_CAMERAS:
        flow = flow - flow[inside].mean(axis=0) * random.uniform(0.6, 1)
    size = still.mask.shape[::-1]
    step = flow * np.multiply(size, USUAL_SPEED * random.lognormal(0, 0.8))
    step = cv2.resize(step.astype(np.float32), size)
    noise_range = int(MOST_NOISE * random.random() ** 2)

    def frame(time: int) -> Picture:
        pixels, mask = still.pixels, still.mask
        if time:
            pixels = warp(pixels, time * step)
            mask = warp(mask * np.uint8(255), time * step) > 127
        noise = random.integers(noise_range, size=mask.shape, dtype=np.uint8, endpoint=True)
        return Picture(cv2.add(pixels, cv2.cvtColor(noise, cv2.COLOR_GRAY2RGB)), mask)  # type: ignore[arg-type]

    return [frame(index - length // 2) for index in range(length)]
