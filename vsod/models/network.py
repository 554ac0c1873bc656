"""The contract that every network keeps."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from vsod.errors import VsodError
from vsod.models.overlap import overlap
from vsod.models.weights_file import Description, save_weights

# ``map``, or something that gives the same results in the same order.
ChunkMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


class Outputs(NamedTuple):
    """What a network without side outputs gives a loss to supervise."""

    logits: Tensor


class SaliencyNetwork(nn.Module):
    """The base of every network.

    Calling one takes float RGB in [0, 1], ``[B, T, 3, H, W]`` or ``[B, 3, H, W]``, of any batch,
    length and size. It returns logits at that size, ``[B, T, 1, H, W]`` or ``[B, 1, H, W]``.
    A subclass implements :meth:`forward_clips`.

    Attributes:
        arguments: The constructor's arguments, as plain data, for the weights file.
        input_size: The side to which frames are resized for training and inference.
        past_frames: How many earlier frames can change a frame's logits.
        future_frames: How many later ones can.
        provenance: Where the weights come from: data, config, licence.
    """

    past_frames = 0
    future_frames = 0

    def __init__(self, input_size: int, **arguments: Any) -> None:
        super().__init__()
        self.input_size = input_size
        self.arguments = arguments
        self.provenance: dict[str, Any] = {}

    def forward_clips(self, clips: Tensor) -> Tensor:
        """Map ``[B, T, 3, H, W]`` to ``[B, T, 1, H, W]``."""
        raise NotImplementedError

    def forward(self, frames: Tensor) -> Tensor:
        if frames.ndim not in (4, 5) or frames.shape[-3] != 3 or not frames.is_floating_point():
            raise ValueError(
                "frames must be float RGB in [0, 1], shaped [B, T, 3, H, W] or [B, 3, H, W], "
                f"not {frames.dtype} {list(frames.shape)}"
            )
        if frames.ndim == 4:
            return self.forward_clips(frames[:, None])[:, 0]
        return self.forward_clips(frames)

    def outputs(self, frames: Tensor) -> NamedTuple:
        """Return every map that training can supervise, by name; ``logits`` is the main one."""
        return Outputs(self(frames))

    def stream(self, chunks: Iterable[Tensor], map_chunks: ChunkMap = map) -> Iterator[Tensor]:
        """Give what one call on a whole shot would, from ``[B, T, 3, H, W]`` chunks of it.

        The logits trail the frames by :attr:`future_frames`, so they come in other chunks.

        Args:
            chunks: Consecutive pieces of the shot.
            map_chunks: Runs the work that chunks do not share, and may do so in parallel.
        """

        def predict(window: tuple[list[Tensor], slice]) -> Tensor:
            (frames,), due = window
            return self(frames)[:, due]

        windows = overlap(([chunk] for chunk in chunks), self.past_frames, self.future_frames)
        return map_chunks(predict, windows)

    def describe(self) -> Description:
        """Return the plain data from which this network can be built again."""
        return Description(type(self).__name__, self.arguments, self.input_size, self.provenance)

    def save_pretrained(self, path: str | PathLike[str], half: bool = False) -> None:
        """Write one safetensors file for :func:`vsod.create_model`.

        Args:
            path: The file to write.
            half: Store kernels and matrices in float16, which halves the file.
        """
        state = self.state_dict()
        if half:
            # Vectors stay as they are: they weigh little, and a variance can underflow float16.
            state = {k: v.to(torch.float16) if v.ndim > 1 else v for k, v in state.items()}
        save_weights(path, self.describe(), state)

    @classmethod
    def from_pretrained(cls, name_or_path: str | PathLike[str]) -> Self:
        """Like :func:`vsod.create_model`, and insist that the weights are for this class."""
        from vsod.models.factory import create_model  # The factory imports the subclasses.

        network = create_model(name_or_path)
        if not isinstance(network, cls):
            raise VsodError(
                f"{name_or_path} holds a {type(network).__name__}, not a {cls.__name__}: "
                "load it with vsod.create_model"
            )
        return network
