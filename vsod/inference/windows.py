"""The windowing with which DCFNet's authors made their published maps."""

from collections.abc import Callable, Iterable, Iterator

from torch import Tensor

from vsod.models.network import ChunkMap
from vsod.modules.layers import join_clips


def stream_in_windows(
    network: Callable[..., Tensor],
    chunks: Iterable[list[Tensor]],
    length: int,
    map_chunks: ChunkMap = map,
) -> Iterator[Tensor]:
    """Run a network on separate windows of ``length`` frames, which see nothing of each other.

    If frames are left over, one more window covers the last ``length`` frames and its results
    replace the earlier ones. A video shorter than a window is padded with its last frame.

    Args:
        network: Maps a clip to its logits.
        chunks: The network's inputs for ``length`` frames each; the last may be shorter.
        length: Frames per window.
        map_chunks: See ``vsod.models.SaliencyNetwork.stream``.
    """

    def predict(window: tuple[list[Tensor], int]) -> Tensor:
        inputs, kept = window
        return network(*inputs)[:, :kept]

    return map_chunks(predict, _windows(chunks, length))


def _windows(chunks: Iterable[list[Tensor]], length: int) -> Iterator[tuple[list[Tensor], int]]:
    """Yield each window, and how many of its frames no later window replaces."""
    window: list[Tensor] = []
    kept = length
    for chunk in chunks:
        count = chunk[0].shape[1]
        if window:
            yield window, count
            window = [
                join_clips(old[:, count:], new) for old, new in zip(window, chunk, strict=True)
            ]
        else:
            window = [join_clips(clip, *[clip[:, -1:]] * (length - count)) for clip in chunk]
            kept = count
    if window:
        yield window, kept
