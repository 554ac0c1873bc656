"""How much a method's maps change from frame to frame, beyond what motion explains."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from vsod.evaluation.predictions import Prediction
from vsod.flow import FlowEstimator
from vsod.flow.estimator import Pair
from vsod.media.geometry import Field, resize_field
from vsod.media.pictures import Pixels, read_picture
from vsod.threads import map_ahead


def flicker(predictions: Sequence[Prediction]) -> list[float]:
    """Return each map's mean absolute difference from its predecessor, warped by the flow.

    Args:
        predictions: One video's, in order. Only those of adjacent frames are compared.
    """
    estimator = FlowEstimator()
    size = (estimator.settings.size,) * 2
    places = np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)

    def read(prediction: Prediction) -> tuple[int, Pixels, Field]:
        frame = estimator.shrink(read_picture(prediction.video.frames[prediction.frame]))
        grey = np.divide(prediction.read(), 255, dtype=np.float32)
        return prediction.frame, frame, resize_field(grey, size)

    changes = []
    for (before, *earlier), (now, frame, grey) in pairwise(map_ahead(read, predictions)):
        if now == before + 1:
            origins = places - estimator.estimate(Pair(frame, earlier[0]))
            warped = cv2.remap(
                earlier[1], origins, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )  # type: ignore[call-overload]
            changes.append(float(np.abs(grey - warped).mean()))
    return changes
