"""The measures that depend on where the errors lie: weighted F, and DAVIS's J and F.

Each takes one frame, as a uint8 ``[H, W]`` map and a Boolean mask.
"""

import math

import cv2
import numpy as np
from scipy import ndimage

from vsod.arrays import Mask, Pixels, box_around
from vsod.metrics.histograms import EPSILON

_SPREAD_RADIUS, _SPREAD_SIGMA = 3, 5
_HALF_WEIGHT_DISTANCE = 5
_BOUNDARY_TOLERANCE = 0.008  # Of the frame's diagonal.


def weighted_f(grey: Pixels, mask: Mask) -> float:
    """The weighted F-measure of the stretched map (Margolin et al., CVPR 2014), with beta = 1."""
    if not mask.any():
        return 0.0
    low, span = int(grey.min()), int(np.ptp(grey))
    values = (np.arange(256) - low) / span if span else np.arange(256) / 255

    # A miss counts no more than the misses around it. Off the object, the nearest one stands in.
    near = box_around(mask, _SPREAD_RADIUS)
    nearest = ndimage.distance_transform_edt(
        ~mask[near], return_distances=False, return_indices=True
    )
    misses = 1 - values[grey[near][tuple(nearest)]]
    around = ndimage.gaussian_filter(misses, _SPREAD_SIGMA, mode="constant", radius=_SPREAD_RADIUS)
    hits = (1 - np.minimum(misses, around))[mask[near]].sum()

    # A false pixel counts up to double, the further it lies from the object.
    false = (grey > low if span else grey > 0) & ~mask
    spread = box_around(false | mask)
    distances = cv2.distanceTransform(
        (~mask[spread]).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    weights = 2 - np.exp2(-distances[false[spread]].astype(np.float64) / _HALF_WEIGHT_DISTANCE)
    false_total = (values[grey[false]] * weights).sum()

    recall, precision = hits / np.count_nonzero(mask), hits / (hits + false_total + EPSILON)
    return float(2 * recall * precision / (recall + precision + EPSILON))


def jaccard(grey: Pixels, mask: Mask) -> float:
    """DAVIS's J: the intersection over the union, for the map above one half."""
    union = np.count_nonzero((grey > 127) | mask)
    return float(np.count_nonzero((grey > 127) & mask) / union) if union else 1.0


def boundary_f(grey: Pixels, mask: Mask) -> float:
    """DAVIS's F: how much of each outline lies near the other, for the map above one half."""
    found, true = _outline(grey > 127), _outline(mask)
    if not (found.any() and true.any()):
        return float(found.any() == true.any())
    radius = math.ceil(_BOUNDARY_TOLERANCE * math.hypot(*mask.shape))
    box = box_around(found | true)
    found, true = found[box], true[box]
    precision, recall = _share_near(found, true, radius), _share_near(true, found, radius)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _outline(shape: Mask) -> Mask:
    padded = np.pad(shape, ((0, 1), (0, 1)), mode="edge")
    outline: Mask = (shape != padded[:-1, 1:]) | (shape != padded[1:, :-1])
    return outline | (shape != padded[1:, 1:])


def _share_near(points: Mask, others: Mask, radius: int) -> float:
    rows, columns = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disc = (rows**2 + columns**2 <= radius**2).view(np.uint8)
    return float(cv2.dilate(np.ascontiguousarray(others).view(np.uint8), disc)[points].mean())
