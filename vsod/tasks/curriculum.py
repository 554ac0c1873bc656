"""Training in phases, within one ``Trainer.fit``."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.utilities import rank_zero_warn
from torch import nn
from torch.optim import SGD, Adam, Optimizer

from vsod.errors import VsodError
from vsod.models import SaliencyNetwork
from vsod.options import changed, require_positive
from vsod.tasks.optimization import Optimization


@dataclass
class Phase:
    """One stretch of training. It starts with a fresh optimiser and schedule.

    Args:
        name: For logs and messages.
        epochs: Its length. The last phase may leave that to the Trainer.
        subnetwork: Train a smaller form of the network, such as GTNet's ``{"streams": "motion"}``
            or DCFNet's ``{"temporal_stages": 0}``. The other parts neither run nor change.
        data: Changes to the DataModule's settings, above all its ``mix`` of datasets.
        loss: The default is the task's.
        output_weights: The default is the task's.
        optimization: Changes to the task's, by the names of ``Optimization``'s arguments.
    """

    name: str = "train"
    epochs: int | None = None
    subnetwork: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    loss: nn.Module | None = None
    output_weights: dict[str, float] | None = None
    optimization: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_positive(epochs=self.epochs)


class Defaults(NamedTuple):
    """The task's settings, from which each phase's start."""

    loss: nn.Module
    output_weights: dict[str, float]
    optimization: Optimization


class Stage:
    """A phase, applied to a network: what runs, what learns and at which rates."""

    def __init__(
        self, phase: Phase, defaults: Defaults, whole: SaliencyNetwork, first_epoch: int
    ) -> None:
        self.phase, self.first_epoch = phase, first_epoch
        self.network = whole.subnetwork(**phase.subnetwork)
        self.loss: Any = phase.loss if phase.loss is not None else defaults.loss
        left_out = whole.output_weights.keys() - self.network.output_weights.keys()
        inherited = {k: v for k, v in defaults.output_weights.items() if k not in left_out}
        self.output_weights = phase.output_weights or inherited or self.network.output_weights
        if unknown := self.output_weights.keys() - self.network.output_weights.keys():
            outputs = ", ".join(self.network.output_weights)
            raise VsodError(f"phase {phase.name!r} has no output {min(unknown)!r}, only {outputs}")
        self.optimization = changed(defaults.optimization, phase.optimization)
        running = set(self.network.parameters())
        self.rates = {p: r for p, r in self.optimization.peak_rates(whole).items() if p in running}
        if not self.rates:
            raise VsodError(f"phase {phase.name!r} has nothing to train: freeze fewer parts")
        self.resting = [p for p in whole.parameters() if p.requires_grad and p not in self.rates]
        self._parts_in_eval_mode = self.optimization.parts_in_eval_mode(whole)

    def set_modes(self) -> None:
        """Put the network in training mode, but for the parts whose statistics must stay."""
        self.network.train()
        for part in self._parts_in_eval_mode:
            part.eval()

    @contextmanager
    def resting_parameters_detached(self) -> Iterator[None]:
        """Spare the backward pass the frozen parts.

        They keep ``requires_grad`` otherwise, because DDP would never again synchronise a
        parameter that lacked it at the start.
        """
        for parameter in self.resting:
            parameter.requires_grad = False
        try:
            yield
        finally:
            for parameter in self.resting:
                parameter.requires_grad = True

    def prepare_step(self, optimizer: Optimizer, trainer: Trainer, batch_index: int) -> None:
        """Set the optimiser up from the Trainer's position alone, so that runs resume exactly."""
        epoch = trainer.current_epoch - self.first_epoch
        if epoch == batch_index == 0:
            optimizer.state.clear()
        factor = self.optimization.rate_factor(*self._progress(trainer, batch_index), epoch)
        for group in optimizer.param_groups:
            example = group["params"][0]
            if not trainer.lr_scheduler_configs:  # Only a search for the rate brings one.
                group["lr"] = self.rates.get(example, 0.0) * factor
            group["weight_decay"] = self.optimization.weight_decay if example.ndim > 1 else 0.0
            group["decoupled_weight_decay"] = self.optimization.decoupled_decay

    def _progress(self, trainer: Trainer, batch_index: int) -> tuple[int, float]:
        """Return the optimiser's steps so far in this phase, and in all of it."""
        accumulated = trainer.accumulate_grad_batches
        if math.isinf(trainer.num_training_batches):  # A loader of the user's, without a length.
            return trainer.global_step, trainer.max_steps if trainer.max_steps > 0 else math.inf
        per_epoch = math.ceil(trainer.num_training_batches / accumulated)
        step = (trainer.current_epoch - self.first_epoch) * per_epoch + batch_index // accumulated
        last_epoch = trainer.max_epochs if (trainer.max_epochs or -1) > 0 else None
        epochs = self.phase.epochs or (last_epoch or math.inf) - self.first_epoch
        steps_left = trainer.max_steps - trainer.global_step if trainer.max_steps > 0 else math.inf
        if self.phase.epochs is None:
            return step, min(epochs * per_epoch, step + steps_left)
        return step, epochs * per_epoch


class Curriculum:
    """The phases of a run, one after another.

    Attributes:
        stages: One for each phase.
        epochs: Their total, or ``None`` if the last phase leaves its length to the Trainer.
    """

    def __init__(
        self, phases: Sequence[Phase], defaults: Defaults, network: SaliencyNetwork
    ) -> None:
        self.stages: list[Stage] = []
        self.epochs: int | None = 0
        for phase in phases:
            if self.epochs is None:
                raise VsodError(f"phase {phase.name!r} never starts: give the one before it epochs")
            self.stages.append(Stage(phase, defaults, network, self.epochs))
            self.epochs = None if phase.epochs is None else self.epochs + phase.epochs
        self._parameters = [p for p in network.parameters() if p.requires_grad]

    def at(self, epoch: int) -> Stage:
        """Return the stage that an epoch belongs to."""
        return next(stage for stage in reversed(self.stages) if stage.first_epoch <= epoch)

    def set_length(self, trainer: Trainer) -> None:
        """End the run with the last phase."""
        limit, last = trainer.max_epochs or -1, self.stages[-1]
        if self.epochs is not None and not 0 < limit < self.epochs:
            trainer.fit_loop.max_epochs = self.epochs
        elif 0 < limit <= last.first_epoch:
            rank_zero_warn(f"max_epochs={limit} ends the run before the phase {last.phase.name!r}")

    def hold_early_stopping(self, trainer: Trainer) -> None:
        """Let early stopping see the last phase alone: the others score other networks."""
        if len(self.stages) > 1 and trainer.current_epoch <= self.stages[-1].first_epoch:
            for callback in trainer.early_stopping_callbacks:
                callback.wait_count = 0
                callback.best_score = torch.tensor(
                    math.inf if callback.mode == "min" else -math.inf
                )

    def optimizer(self) -> Optimizer:
        """Build one optimiser, whose groups hold the parameters that every phase treats alike."""
        groups = defaultdict(list)
        for parameter in self._parameters:
            rates = tuple(stage.rates.get(parameter) for stage in self.stages)
            groups[rates, parameter.ndim > 1].append(parameter)
        params = [{"params": members} for members in groups.values()]
        momentum, *others = {stage.optimization.sgd_momentum for stage in self.stages}
        if others:
            raise VsodError("the phases share one optimiser: give them all the same sgd_momentum")
        if momentum is None:
            return Adam(params, lr=0, foreach=True)
        return SGD(params, lr=0, momentum=momentum, nesterov=momentum > 0, foreach=True)
