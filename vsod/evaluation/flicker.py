"""How much a method's maps change from frame to frame, beyond what motion explains."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vsod.arrays import Field, Pixels
from vsod.evaluation.predictions import Prediction
from vsod.flow import FlowEstimator
from vsod.flow.estimator import Pair
from vsod.flow.vectors import warp
from vsod.media.geometry import resize_field
from vsod.media.pictures import read_picture
from vsod.threads import map_ahead


def flicker(predictions: Sequence[Prediction]) -> list[float]:
    """Return each map's mean absolute difference from its predecessor, warped by the flow.

    Args:
        predictions: One video's, in order. Only those of adjacent frames are compared.
    """
    estimator = FlowEstimator()
    size = (estimator.settings.size,) * 2

    def read(prediction: Prediction) -> tuple[int, Pixels, Field]:
        frame = estimator.shrink(read_picture(prediction.video.frames[prediction.frame]))
        grey = np.divide(prediction.read(), 255, dtype=np.float32)
        return prediction.frame, frame, resize_field(grey, size)

    changes = []
    pairs = pairwise(map_ahead(read, predictions))
    for (before, earlier, earlier_grey), (now, frame, grey) in pairs:
        if now == before + 1:
            warped = warp(earlier_grey, estimator.estimate(Pair(frame, earlier)))
            changes.append(float(np.abs(grey - warped).mean()))
    return changes
