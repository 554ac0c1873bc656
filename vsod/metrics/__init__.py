"""Scores of predicted maps against masks."""

from typing import TYPE_CHECKING

from vsod.lazy import lazy_attributes

if TYPE_CHECKING:
    from vsod.metrics.saliency import SaliencyMetrics

__all__ = ["SaliencyMetrics"]

# Scoring a folder should not wait for torchmetrics.
__getattr__, __dir__ = lazy_attributes(globals(), {"SaliencyMetrics": "vsod.metrics.saliency"})
