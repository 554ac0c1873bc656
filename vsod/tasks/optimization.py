"""What a phase of training changes, and how fast."""

import math
from dataclasses import dataclass, field

from torch import nn

from vsod.errors import VsodError
from vsod.options import require_positive


@dataclass
class Optimization:
    """The optimiser's settings and schedule, and which parts it trains.

    A part is a submodule of the network, named as in ``named_modules`` or by the end of that name:
    in GTNet, ``motion.backbone`` is one backbone and ``backbone`` is both.

    Args:
        learning_rate: The peak rate.
        part_rates: Other peak rates for some parts. The innermost, longest name applies.
        frozen: Parts that do not change, BatchNorm statistics included.
        fixed_statistics: Parts that learn but run in eval mode, so that their statistics stay.
        weight_decay: Applied to kernels and matrices, not to biases and norms.
        decoupled_decay: With Adam, AdamW's decay and not an L2 term. SGD always has the latter.
        warmup_steps: Steps over which the rate rises to its peak: a tenth of the phase at most.
        decay_epochs: Divide the rate by ten this often. The default is a cosine decay to zero.
        triangular: Instead, rise from a hundredth of the peak to it in mid-phase, and fall back.
            That is its own warm-up.
        sgd_momentum: Use Nesterov SGD with this momentum, and not Adam, in all phases alike.
    """

    learning_rate: float = 1e-3
    part_rates: dict[str, float] = field(default_factory=dict)
    frozen: list[str] = field(default_factory=list)
    fixed_statistics: list[str] = field(default_factory=list)
    weight_decay: float = 0.02
    decoupled_decay: bool = True
    warmup_steps: int = 50
    decay_epochs: int | None = None
    triangular: bool = False
    sgd_momentum: float | None = None

    def __post_init__(self) -> None:
        require_positive(decay_epochs=self.decay_epochs)
        if self.triangular and self.decay_epochs:
            raise ValueError("triangular and decay_epochs are two schedules: choose one")
        if isinstance(self.frozen, str) or isinstance(self.fixed_statistics, str):
            raise ValueError("parts are given as a list, such as ['backbone']")

    def peak_rates(self, network: nn.Module) -> dict[nn.Parameter, float]:
        """Return the peak rate of every parameter that is not frozen."""
        rates = dict.fromkeys(network.parameters(), self.learning_rate)
        matches = [
            (path, len(name), name) for name in self.part_rates for path in _paths(network, name)
        ]
        for path, _, name in sorted(matches):
            rates |= dict.fromkeys(network.get_submodule(path).parameters(), self.part_rates[name])
        frozen = {p for part in _parts(network, self.frozen) for p in part.parameters()}
        return {p: rate for p, rate in rates.items() if p.requires_grad and p not in frozen}

    def parts_in_eval_mode(self, network: nn.Module) -> list[nn.Module]:
        """Return the submodules whose statistics must not change."""
        return _parts(network, self.frozen + self.fixed_statistics)

    def rate_factor(self, step: int, steps: float, epoch: int) -> float:
        """Return the share of the peak rate for a step and epoch, counted within the phase."""
        if self.triangular:
            return 1 - 0.99 * abs(2 * step / max(steps, 1) - 1)
        warmup = min((step + 1) / max(min(self.warmup_steps, steps / 10), 1), 1.0)
        if self.decay_epochs is not None:
            return warmup * 0.1 ** (epoch // self.decay_epochs)
        return warmup * (1 + math.cos(math.pi * step / max(steps, 1))) / 2


def _parts(network: nn.Module, names: list[str]) -> list[nn.Module]:
    return [network.get_submodule(path) for name in names for path in _paths(network, name)]


def _paths(network: nn.Module, name: str) -> list[str]:
    paths = [path for path, _ in network.named_modules()]
    # A whole name wins, since DCFNet's "decoder" should not mean some inner block's too.
    found = [name] if name in paths else [path for path in paths if path.endswith(f".{name}")]
    if not found:
        parts = ", ".join(child for child, _ in network.named_children())
        raise VsodError(f"the network has no part {name!r}: its parts are {parts}")
    return found
