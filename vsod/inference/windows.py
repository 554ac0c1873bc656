"""The windowing with which DCFNet's authors made their published maps."""

from collections.abc import Callable, Iterable, Iterator

from torch import Tensor

from vsod.models.network import ChunkMap
from vsod.modules.layers import join_clips


def stream_in_windows(
    network: Callable[[Tensor], Tensor],
    chunks: Iterable[Tensor],
    length: int,
    map_chunks: ChunkMap = map,
) -> Iterator[Tensor]:
    """Run a network on separate windows of ``length`` frames, which see nothing of each other.

    If frames are left over, one more window covers the last ``length`` frames and its results
    replace the earlier ones. A video shorter than a window is padded with its last frame.

    Args:
        network: Maps a clip to its logits.
        chunks: ``[B, length, 3, H, W]`` each; the last may be shorter.
        length: Frames per window.
        map_chunks: See :meth:`vsod.models.SaliencyNetwork.stream`.
    """

    def predict(window: tuple[Tensor, int]) -> Tensor:
        frames, kept = window
        return network(frames)[:, :kept]

    return map_chunks(predict, _windows(chunks, length))


def _windows(chunks: Iterable[Tensor], length: int) -> Iterator[tuple[Tensor, int]]:
    """Yield each window, and how many of its frames no later window replaces."""
    window, kept = None, length
    for chunk in chunks:
        count = chunk.shape[1]
        if window is None:
            window, kept = join_clips(chunk, *[chunk[:, -1:]] * (length - count)), count
        else:
            yield window, count
            window = join_clips(window[:, count:], chunk)
    if window is not None:
        yield window, kept
