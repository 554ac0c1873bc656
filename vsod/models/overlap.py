"""Carrying frames over from one chunk of a video to the next."""

from collections.abc import Iterable, Iterator, Sequence

from torch import Tensor

from vsod.modules.layers import join_clips


def overlap(
    chunks: Iterable[Sequence[Tensor]], past: int, future: int
) -> Iterator[tuple[list[Tensor], slice]]:
    """Regroup consecutive chunks of a shot so that each frame comes with its context.

    Args:
        chunks: Each holds ``[B, T, C, H, W]`` tensors for the same ``T`` frames.
        past: The frames needed before each frame.
        future: The frames needed after it.

    Yields:
        A window of frames, and the slice of it that is due. Every frame is due exactly once, and
        lacks context only at the ends of the shot.
    """
    window: list[Tensor] = []
    start = 0
    for chunk in chunks:
        window = list(map(join_clips, window, chunk)) if window else list(chunk)
        stop = window[0].shape[1] - future
        if stop > start:
            yield window, slice(start, stop)
            spent = max(stop - past, 0)
            window, start = [tensor[:, spent:] for tensor in window], stop - spent
    if window and window[0].shape[1] > start:
        yield window, slice(start, None)
