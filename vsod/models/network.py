"""The contract that every network keeps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import Any, ClassVar, NamedTuple, Self

import torch
from torch import Tensor, nn

from vsod.errors import VsodError
from vsod.flow import FlowSettings
from vsod.models.guides import NO_MOTION, GuideKind
from vsod.models.overlap import overlap
from vsod.models.published import published_fingerprint, without_published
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
    A network with a ``guide`` also takes pictures of the flow or depth, shaped like the frames
    and in [0, 1]. Leaving them out means no motion. A subclass implements ``forward_clips``.

    Attributes:
        arguments: The constructor's arguments, as plain data, for the weights file.
        input_size: The side to which frames are resized for training and inference.
        past_frames: How many earlier frames can change a frame's logits.
        future_frames: How many later ones can.
        guide: What the network reads beside the frames, if anything.
        flow: How its guide is estimated, if that is flow.
        output_weights: Each field of ``outputs``, with its default weight in the loss.
        subnetwork_options: The arguments that ``subnetwork`` may change.
        memory_format: The layout in which its convolutions run.
        runs_in_bfloat16: Whether ``precision="auto"`` may pick bfloat16 for it.
        provenance: Where the weights come from: data, config, licence.
    """

    past_frames = 0
    future_frames = 0
    guide: GuideKind | None = None
    flow: FlowSettings | None = None
    memory_format = torch.channels_last
    runs_in_bfloat16 = True
    subnetwork_options: ClassVar[tuple[str, ...]] = ()

    def __init__(self, input_size: int, **arguments: Any) -> None:
        super().__init__()
        self.input_size = input_size
        self.arguments = arguments
        self.output_weights = {"logits": 1.0}
        self.provenance: dict[str, Any] = {}

    @property
    def usual_clip_length(self) -> int:
        """The default length of a clip: the papers' 4, if neighbours matter."""
        return 4 if self.past_frames or self.future_frames else 1

    def forward_clips(self, clips: Tensor) -> Tensor:
        """Map ``[B, T, 3, H, W]`` to ``[B, T, 1, H, W]``. A network with a guide gets that too."""
        raise NotImplementedError

    def forward(self, frames: Tensor, guide: Tensor | None = None) -> Tensor:
        logits = self.forward_clips(*self._as_clips(frames, guide))
        return logits[:, 0] if frames.ndim == 4 else logits

    def outputs(self, frames: Tensor, guide: Tensor | None = None) -> NamedTuple:
        """Return every map that training can supervise, by name; ``logits`` is the main one."""
        return Outputs(self(frames, guide))

    def _as_clips(self, frames: Tensor, guide: Tensor | None) -> list[Tensor]:
        if frames.ndim not in (4, 5) or frames.shape[-3] != 3 or not frames.is_floating_point():
            raise ValueError(
                "frames must be float RGB in [0, 1], shaped [B, T, 3, H, W] or [B, 3, H, W], "
                f"not {frames.dtype} {list(frames.shape)}"
            )
        inputs = [frames]
        if self.guide is not None:
            if guide is None:
                still = NO_MOTION[self.flow.encoding if self.flow else "colors"]
                guide = frames.new_tensor(still)[:, None, None].expand_as(frames)
            if guide.shape != frames.shape or not guide.is_floating_point():
                raise ValueError(
                    f"the guide must be float in [0, 1] and {list(frames.shape)} like the frames, "
                    f"not {guide.dtype} {list(guide.shape)}"
                )
            inputs.append(guide)
        return [tensor[:, None] if frames.ndim == 4 else tensor for tensor in inputs]

    def stream(
        self, chunks: Iterable[Sequence[Tensor]], map_chunks: ChunkMap = map
    ) -> Iterator[Tensor]:
        """Give what one call on a whole shot would, from chunks of it.

        The logits trail the frames by ``future_frames``, so they come in other chunks.

        Args:
            chunks: Consecutive pieces of the shot: ``[frames]`` or ``[frames, guide]``, each
                ``[B, T, 3, H, W]``.
            map_chunks: Runs the work that chunks do not share, and may do so in parallel.
        """

        def predict(window: tuple[Sequence[Tensor], slice]) -> Tensor:
            inputs, due = window
            return self(*inputs)[:, due]

        return map_chunks(predict, overlap(chunks, self.past_frames, self.future_frames))

    def streamed_parts(self) -> list[nn.Module]:
        """Return the modules to compile for ``stream``, which must call them."""
        return [self]

    def subnetwork(self, **options: Any) -> Self:
        """Return a smaller form of this network that shares its layers, to train those alone.

        Args:
            options: Constructor arguments that leave parts out, such as GTNet's
                ``streams="motion"`` or DCFNet's ``temporal_stages=0``.
        """
        if unknown := options.keys() - self.subnetwork_options:
            raise VsodError(
                f"{min(unknown)!r} does not select a part of {type(self).__name__}: "
                f"what does is {list(self.subnetwork_options)}"
            )
        if options.items() <= self.arguments.items():
            return self
        with torch.random.fork_rng(devices=[]):
            smaller = type(self)(input_size=self.input_size, **self.arguments | options)
        if not smaller.state_dict().keys() <= self.state_dict().keys():
            raise VsodError(f"{options} needs parts that this {type(self).__name__} does not have")
        _share_layers(smaller, self)
        smaller.provenance, smaller.training = self.provenance, self.training
        return smaller

    def describe(self) -> Description:
        """Return the plain data from which this network can be built again."""
        name, fingerprint = type(self).__name__, published_fingerprint(self)
        return Description(name, self.arguments, self.input_size, self.provenance, fingerprint)

    def save_pretrained(self, path: str | PathLike[str], half: bool = False) -> None:
        """Write one safetensors file for ``vsod.create_model``.

        Args:
            path: The file to write.
            half: Store kernels and matrices in float16, which halves the file.
        """
        state = without_published(self)
        if half:
            # Vectors stay as they are: they weigh little, and a variance can underflow float16.
            state |= {k: v.half() for k, v in state.items() if v.ndim > 1 and v.is_floating_point()}
        save_weights(path, self.describe(), state)

    @classmethod
    def from_pretrained(cls, name_or_path: str | PathLike[str]) -> Self:
        """Like ``vsod.create_model``, and insist that the weights are for this class."""
        from vsod.models.factory import create_model  # The factory imports the subclasses.

        network = create_model(name_or_path)
        if not isinstance(network, cls):
            raise VsodError(
                f"{name_or_path} holds a {type(network).__name__}, not a {cls.__name__}: "
                "load it with vsod.create_model"
            )
        return network


def _share_layers(smaller: nn.Module, whole: nn.Module) -> None:
    for name, part in smaller.named_children():
        original = whole.get_submodule(name)
        if part.state_dict().keys() == original.state_dict().keys():
            setattr(smaller, name, original)
        else:
            _share_layers(part, original)
