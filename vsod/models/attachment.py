"""Temporal blocks inside a network that knows nothing of them."""

import difflib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.module_tracker import ModuleTracker

from vsod.errors import VsodError
from vsod.modules import TemporalBlock
from vsod.modules.layers import per_frame

WIDEST_BLOCK = 256
_MOST_CANDIDATES = 40

# A host sees one flat batch of frames. This tells its hooks, in each thread, where the clips end.
_running = threading.local()
_TRACKER = ModuleTracker()


class Attachment(nn.Module):
    """A forward hook that passes a submodule's feature maps through a temporal block.

    Its gate starts at exactly zero. Features wider than 256 channels are narrowed for the block,
    and only its change to them is widened again.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        width = min(channels, WIDEST_BLOCK)
        self.block = TemporalBlock(width)
        assert self.block.blend is not None
        for parameter in self.block.blend.parameters():
            nn.init.zeros_(parameter)
        self._last_length: int | None = None
        self.is_narrowed = width < channels
        if self.is_narrowed:
            self.narrow = nn.Conv2d(channels, width, 1)
            self.widen = nn.Conv2d(width, channels, 1, bias=False)

    def forward(self, submodule: nn.Module, inputs: Any, features: Tensor) -> Tensor:
        length = getattr(_running, "clip_length", None)
        # Gradient checkpointing runs a layer again in the backward pass, outside the context.
        if length is None and _TRACKER.is_bw:
            length = self._last_length
        self._last_length = length
        if length is None:
            return features
        clips = features.unflatten(0, (-1, length))
        if not self.is_narrowed:
            return self.block(clips).flatten(0, 1)
        narrow = per_frame(self.narrow, clips)
        return features + self.widen((self.block(narrow) - narrow).flatten(0, 1))


@contextmanager
def clips_of(length: int) -> Iterator[None]:
    """Within this, attachments take each ``length`` frames for a clip. Outside it, they rest."""
    outer, _running.clip_length = getattr(_running, "clip_length", None), length
    try:
        yield
    finally:
        _running.clip_length = outer


def attach_blocks(host: nn.Module, at: Sequence[str], run: Callable[[], object]) -> nn.ModuleList:
    """Hook an ``Attachment`` to each named submodule, and return those.

    Args:
        host: A still-image network, which is changed.
        at: Submodules that run once per call and return ``[N, C, H, W]``.
        run: Calls the host on two frames, to show their channels.
    """
    channels = _feature_channels(host, run)
    if isinstance(at, str) or not at or len(set(at)) < len(at):
        raise VsodError(f"at must list one or more submodules, each once, not {at!r}")
    for name in at:
        if name not in channels:
            raise VsodError(_explain(name, host, list(channels)))
    attachments = nn.ModuleList(Attachment(channels[name]) for name in at)
    for name, attachment in zip(at, attachments, strict=True):
        host.get_submodule(name).register_forward_hook(attachment)
    return attachments


def detach_blocks(host: nn.Module) -> None:
    """Remove the attachments from a host that was taken out of a temporal network."""
    for module in host.modules():
        for key, hook in list(module._forward_hooks.items()):
            if isinstance(hook, Attachment):
                del module._forward_hooks[key]


@torch.no_grad()
def _feature_channels(host: nn.Module, run: Callable[[], object]) -> dict[str, int]:
    """Return the channels of every submodule that could take a block."""
    outputs: dict[str, list[int | None]] = {name: [] for name, _ in host.named_modules() if name}

    def note(name: str, _: nn.Module, __: Any, output: Any) -> None:
        is_map = isinstance(output, Tensor) and output.ndim == 4 and len(output) == 2
        outputs[name].append(output.shape[1] if is_map else None)

    modes = {module: module.training for module in host.modules()}
    hooks = [host.get_submodule(n).register_forward_hook(partial(note, n)) for n in outputs]
    try:
        host.eval()
        run()
    finally:
        for hook in hooks:
            hook.remove()
        for module, training in modes.items():
            module.training = training
    return {name: seen[0] for name, seen in outputs.items() if len(seen) == 1 and seen[0]}


def _explain(name: str, host: nn.Module, candidates: list[str]) -> str:
    fault = f"the host has no submodule {name!r}"
    if name in dict(host.named_modules()):
        fault = f"{name!r} does not run exactly once and return a feature map"
    outermost = sorted(candidates, key=lambda candidate: candidate.count("."))[:_MOST_CANDIDATES]
    listed = dict.fromkeys([*difflib.get_close_matches(name, candidates), *outermost])
    more = (
        f" and {len(candidates) - len(listed)} inside those"
        if len(listed) < len(candidates)
        else ""
    )
    return f"{fault}: choose from {', '.join(listed)}{more}"
