"""The optimiser and its schedule."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from torch import nn
from torch.optim import AdamW, Optimizer
from torch.optim.lr_scheduler import LambdaLR

from vsod.errors import VsodError


@dataclass
class Optimization:
    """AdamW with a linear warm-up and a cosine decay to zero, and which parts it trains.

    A part is a submodule of the network, named as in ``named_modules``, such as ``backbone``.

    Args:
        learning_rate: The peak rate.
        part_rates: Other peak rates for some parts. The longest matching name applies.
        frozen: Parts that do not change, BatchNorm statistics included.
        weight_decay: Applied to kernels and matrices, not to biases and norms.
        warmup_steps: Steps over which the rate rises to its peak.
    """

    learning_rate: float = 1e-3
    part_rates: dict[str, float] = field(default_factory=dict)
    frozen: list[str] = field(default_factory=list)
    weight_decay: float = 0.02
    warmup_steps: int = 50

    def frozen_parts(self, network: nn.Module) -> list[nn.Module]:
        """Return the submodules that must not change."""
        return [_part(network, name) for name in self.frozen]

    def optimizer(self, network: nn.Module) -> Optimizer:
        """Build the optimiser over the network's trainable parameters."""
        rates = {
            parameter: self.part_rates[name]
            for name in sorted(self.part_rates, key=len)
            for parameter in _part(network, name).parameters()
        }
        groups = defaultdict(list)
        for parameter in network.parameters():
            if parameter.requires_grad:
                decay = self.weight_decay if parameter.ndim > 1 else 0.0
                groups[rates.get(parameter, self.learning_rate), decay].append(parameter)
        return AdamW(
            [
                {"params": p, "lr": rate, "weight_decay": decay}
                for (rate, decay), p in groups.items()
            ],
            foreach=True,
        )

    def scheduler(self, optimizer: Optimizer, total_steps: float) -> LambdaLR:
        """Build the schedule, to be advanced after every step."""

        def factor(step: int) -> float:
            warmup = min((step + 1) / max(self.warmup_steps, 1), 1.0)
            return warmup * (1 + math.cos(math.pi * step / max(total_steps, 1))) / 2

        return LambdaLR(optimizer, factor)


def _part(network: nn.Module, name: str) -> nn.Module:
    try:
        return network.get_submodule(name)
    except AttributeError:
        parts = ", ".join(child for child, _ in network.named_children())
        raise VsodError(f"the network has no part {name!r}: its parts are {parts}") from None
