"""LightningModules."""

from vsod.tasks.optimization import Optimization
from vsod.tasks.saliency import SaliencyTask

__all__ = ["Optimization", "SaliencyTask"]
