"""Saliency scores by the protocol of the published tables."""

from vsod.metrics.saliency import SaliencyMetrics

__all__ = ["SaliencyMetrics"]
