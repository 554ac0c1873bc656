"""The LightningModule and its curriculum."""

from vsod.tasks.curriculum import Phase
from vsod.tasks.optimization import Optimization
from vsod.tasks.saliency import SaliencyTask
from vsod.tasks.samples import SamplePredictions

__all__ = ["Optimization", "Phase", "SaliencyTask", "SamplePredictions"]
