"""One interface to the flow of a video's frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from vsod.arrays import Field, Pixels
from vsod.flow.cache import FlowCache
from vsod.flow.methods import Dis, Raft
from vsod.media.geometry import resize_pixels
from vsod.media.pictures import read_picture
from vsod.options import FlowEncoding, FlowMethod, check_choice

MAX_SIZE = 2048


@dataclass(frozen=True)
class FlowSettings:
    """What decides a frame's flow. A network's weights record these.

    Attributes:
        method: ``"raft"`` is GTNet's choice. ``"dis"`` needs no weights and is fast on a CPU.
        size: Frames are resized to this side first, so flow is ``[size, size, 2]``.
        encoding: How the network sees it: as Middlebury colours, or as packed vectors.
    """

    method: FlowMethod = "dis"
    size: int = 352
    encoding: FlowEncoding = "colors"

    def __post_init__(self) -> None:
        check_choice("flow encoding", self.encoding, FlowEncoding)
        smallest = 128 if check_choice("flow method", self.method, FlowMethod) == "raft" else 32
        if self.size % 8 or not smallest <= self.size <= MAX_SIZE:
            raise ValueError(
                f"the flow size for {self.method} must be a multiple of 8 from {smallest} to "
                f"{MAX_SIZE}, not {self.size}"
            )


class Pair(NamedTuple):
    """A frame and the one that its flow is measured against, which a lone picture lacks."""

    frame: Any
    neighbour: Any = None
    neighbour_is_later: bool = False

    def map(self, function: Callable[[Any], Any]) -> "Pair":
        """Apply a function to both frames."""
        neighbour = None if self.neighbour is None else function(self.neighbour)
        return Pair(function(self.frame), neighbour, self.neighbour_is_later)


def pair_up(frames: Iterable[Any]) -> Iterator[Pair]:
    """Pair each frame with the one before it, and the first with the second."""
    frames = iter(frames)
    opening = list(islice(frames, 2))
    if opening:
        yield Pair(opening[0], opening[1], True) if opening[1:] else Pair(opening[0])
    yield from (Pair(frame, before) for before, frame in pairwise(chain(opening, frames)))


class FlowEstimator:
    """Estimate how the pixels of each frame move.

    A frame's flow lies on that frame's own grid and points forward in time. It is measured against
    the frame before, or for the first frame against the second. A lone picture has zero flow.

    Args:
        settings: The method and size. The default is DIS at 352.
        cache: Where to keep the results. The default is nowhere.
        raft_weights: A local copy of torchvision's RAFT-large weights, instead of the download.
        device: Where RAFT runs. DIS always runs on the CPU.

    Examples:
        >>> frames = np.zeros((3, 48, 64, 3), np.uint8)
        >>> [flow.shape for flow in FlowEstimator(FlowSettings("dis", 32)).stream(frames)]
        [(32, 32, 2), (32, 32, 2), (32, 32, 2)]
    """

    def __init__(
        self,
        settings: FlowSettings | None = None,
        cache: FlowCache | None = None,
        raft_weights: str | PathLike[str] | None = None,
        device: str | torch.device = "cpu",
    ) -> None:
        self.settings, self.cache = settings or FlowSettings(), cache
        self._method = Dis() if self.settings.method == "dis" else Raft(raft_weights, device)

    def stream(self, frames: Iterable[Pixels]) -> Iterator[Field]:
        """Yield the flow of each uint8 ``[H, W, 3]`` RGB frame of a video."""
        return map(self.estimate, pair_up(map(self.shrink, frames)))

    def of_file(self, frames: Sequence[Path], index: int) -> Field:
        """Return the flow of one frame of a video that is stored as pictures."""
        start = max(index - 1, 0)
        pictures = (self.shrink(read_picture(path)) for path in frames[start : start + 2])
        return self.estimate(list(pair_up(pictures))[index - start])

    def shrink(self, frame: Pixels) -> Pixels:
        """Bring a frame to the size that ``estimate`` takes."""
        return resize_pixels(frame, (self.settings.size,) * 2)

    def estimate(self, pair: Pair) -> Field:
        """Return the flow of a pair of shrunk frames."""
        if pair.neighbour is None:
            return np.zeros((*pair.frame.shape[:2], 2), np.float32)
        flow = self._cached(pair.frame, pair.neighbour)
        return flow if pair.neighbour_is_later else -flow

    def _cached(self, source: Pixels, target: Pixels) -> Field:
        def estimate() -> Field:
            # Rounded as in the cache, so that a cache never changes a result.
            return self._method(source, target).astype(np.float16).astype(np.float32)

        if self.cache is None:
            return estimate()
        inputs = self._method.identity.encode(), source.tobytes(), target.tobytes()
        return self.cache.fetch(inputs, estimate)
