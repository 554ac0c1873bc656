"""S, F, E and MAE of 8-bit maps, all from one count of their pixels.

The definitions are those of the DAVSOD toolbox, as ``docs/scoring.md`` gives them.
"""

import torch
from torch import Tensor

LEVELS = 256
EPSILON = 2.0**-52
BETA_SQUARED = 0.3


class Histograms:
    """How often each grey level of each frame falls on and off its mask.

    Args:
        maps: uint8 ``[N, H, W]``.
        masks: Boolean ``[N, H, W]``.

    Each measure returns float64 on the CPU, one row per frame.
    """

    def __init__(self, maps: Tensor, masks: Tensor) -> None:
        # [frame, quadrant, off or on the mask, level]
        self.quadrants = torch.stack(list(map(_count, maps, masks))).cpu().double()
        self.off, self.on = self.quadrants.sum(dim=1).unbind(dim=1)
        self.area = maps[0].numel()
        self.objects = self.on.sum(dim=1, keepdim=True)

        # Each map is stretched to [0, 1] as offsets / span. Whole numbers keep comparisons exact.
        levels = torch.arange(LEVELS, dtype=torch.float64)
        used = self.off + self.on > 0
        low = levels.where(used, LEVELS).amin(dim=1, keepdim=True)
        high = levels.where(used, 0).amax(dim=1, keepdim=True)
        self.span = (high - low).where(high > low, LEVELS - 1)
        self.offsets = (levels - low.where(high > low, 0)).clamp(min=0).minimum(self.span)
        self.values = self.offsets / self.span
        # The pixels that pass each threshold, on and off the mask.
        self.hits, self.false = self._passing(self.on), self._passing(self.off)

    def mae(self) -> Tensor:
        """The mean absolute error."""
        return (self.off * self.values + self.on * (1 - self.values)).sum(dim=1) / self.area

    def f_curve(self) -> Tensor:
        """The F-measure at each of the 256 thresholds, highest first."""
        return self._f_measure(self.hits, self.false)

    def precision_curve(self) -> Tensor:
        """The precision at each threshold, and 0 where nothing passes."""
        return self.hits / (self.hits + self.false).clamp(min=1)

    def recall_curve(self) -> Tensor:
        """The recall at each threshold, and 0 for an empty mask."""
        return self.hits / self.objects.clamp(min=1)

    def adaptive_f(self) -> Tensor:
        """The F-measure at twice the map's mean."""
        total = ((self.off + self.on) * self.offsets).sum(dim=1, keepdim=True)
        passes = self.offsets * self.area >= torch.minimum(2 * total, self.span * self.area)
        hits, false = ((side * passes).sum(dim=1, keepdim=True) for side in (self.on, self.off))
        return self._f_measure(hits, false)[:, 0]

    def e_curve(self) -> Tensor:
        """The enhanced-alignment measure at each threshold, highest first."""
        hits, false = self.hits, self.false
        misses, rejections = self.objects - hits, self.area - self.objects - false
        total = torch.zeros_like(hits)
        for count, predicted, true in (
            (hits, 1, 1),
            (false, 1, 0),
            (misses, 0, 1),
            (rejections, 0, 0),
        ):
            b, g = predicted - (hits + false) / self.area, true - self.objects / self.area
            total += count * (1 + 2 * b * g / (b**2 + g**2 + EPSILON)) ** 2 / 4
        total = total.where(self.objects > 0, rejections).where(self.objects < self.area, hits)
        return total / (self.area - 1 + EPSILON)

    def s_measure(self) -> Tensor:
        """The structure measure: the mean of an object term and a region term."""
        share = self.objects[:, 0] / self.area
        objects = share * _object_score(self.on, self.values)
        objects += (1 - share) * _object_score(self.off, 1 - self.values)
        structure = ((objects + self._region_score()) / 2).clamp(min=0)
        return structure.where((share > 0) & (share < 1), 1 - self.mae())

    def _region_score(self) -> Tensor:
        off, on = self.quadrants.unbind(dim=2)
        pixels = (off + on).sum(dim=-1, keepdim=True)
        offsets, span = self.offsets[:, None], self.span[:, None]
        mean_offset = ((off + on) * offsets).sum(dim=-1, keepdim=True) / pixels.clamp(min=1)
        x, y = mean_offset / span, on.sum(dim=-1, keepdim=True) / pixels.clamp(min=1)
        deviations = (offsets - mean_offset) / span
        divisor = pixels - 1 + EPSILON
        covariance = ((on * (1 - y) - off * y) * deviations).sum(dim=-1, keepdim=True) / divisor
        squares = ((off + on) * deviations**2).sum(dim=-1, keepdim=True) + pixels * y * (1 - y)
        a, b = 4 * x * y * covariance, (x**2 + y**2) * squares / divisor
        scores = (a / (b + EPSILON)).where(a != 0, (b == 0).double())
        return (scores * pixels).sum(dim=(1, 2)) / self.area

    def _passing(self, counts: Tensor) -> Tensor:
        highest_passed = (self.offsets * (LEVELS - 1) // self.span).long()
        return torch.zeros_like(counts).scatter_add(1, highest_passed, counts).flip(1).cumsum(1)

    def _f_measure(self, hits: Tensor, false: Tensor) -> Tensor:
        scores = (1 + BETA_SQUARED) * hits / (BETA_SQUARED * self.objects + hits + false)
        return scores.where(hits > 0, 0)


def _count(grey: Tensor, mask: Tensor) -> Tensor:
    row, column = _cut(mask.sum(dim=1)), _cut(mask.sum(dim=0))
    codes = grey.short().add_(mask, alpha=LEVELS)
    parts = (codes[:row, :column], codes[:row, column:], codes[row:, :column], codes[row:, column:])
    counts = [part.flatten().bincount(minlength=2 * LEVELS) for part in parts]
    return torch.stack(counts).view(4, 2, LEVELS)


def _cut(profile: Tensor) -> int:
    """The mask's centroid along one axis, 1-based, with halves rounded up."""
    total = max(int(profile.sum()), 1)
    moment = int((profile * torch.arange(len(profile), device=profile.device)).sum())
    return (2 * moment + 3 * total) // (2 * total)


def _object_score(counts: Tensor, values: Tensor) -> Tensor:
    pixels = counts.sum(dim=1)
    mean = (counts * values).sum(dim=1) / pixels.clamp(min=1)
    variance = (counts * (values - mean[:, None]) ** 2).sum(dim=1) / (pixels - 1).clamp(min=1)
    return 2 * mean / (mean**2 + 1 + variance.sqrt() + EPSILON)
