"""The streaming engine: RGB arrays in, masks out."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vsod.inference.deployment import choose_device, choose_dtype, deploy
from vsod.inference.threads import map_ahead
from vsod.inference.windows import stream_in_windows
from vsod.media.pictures import Pixels
from vsod.models import SaliencyNetwork, create_model
from vsod.models.network import ChunkMap
from vsod.options import DEFAULT_BATCH_SIZE, Precision, require_positive
from vsod.zoo import DEFAULT_MODEL


class Segmenter:
    """Turn the frames of a video into masks, in constant memory.

    The masks are those of one call of the network on the whole video, whatever the batch size.

    Args:
        model: A zoo name, a weights file or a network. A network is copied, never changed.
        device: The default is a CUDA GPU if there is one, and else the CPU.
        precision: ``"auto"`` is bfloat16 where the hardware has it, and else float32.
        batch_size: Frames per step of the network.
        window: Instead, cut the video into separate windows of this many frames. That leaves
            seams; 4 reproduces the released DCFNet.

    Example:
        >>> frames = np.zeros((3, 48, 64, 3), np.uint8)
        >>> [mask.shape for mask in Segmenter("fast").stream(frames)]
        [(48, 64), (48, 64), (48, 64)]
    """

    def __init__(
        self,
        model: str | PathLike[str] | SaliencyNetwork = DEFAULT_MODEL,
        device: str | torch.device | None = None,
        precision: Precision = "auto",
        batch_size: int = DEFAULT_BATCH_SIZE,
        window: int | None = None,
    ) -> None:
        require_positive(batch_size=batch_size, window=window)
        self.device = choose_device(device)
        self.dtype = choose_dtype(precision, self.device)
        self.window = window
        self.batch_size = window or batch_size
        network = model if isinstance(model, SaliencyNetwork) else create_model(model)
        self.network = deploy(network, self.device, self.dtype)

    def stream(self, frames: Iterable[Pixels], *, threaded: bool = False) -> Iterator[Pixels]:
        """Yield a uint8 ``[H, W]`` mask for each uint8 ``[H, W, 3]`` RGB frame, in order.

        A mask is 255 times the probability that a pixel is salient. Frames are read as they are
        needed: at most ``batch_size + network.future_frames - 1`` ahead of the mask.

        Args:
            frames: The frames of one shot.
            threaded: On a CPU, work on two more batches at once. That keeps cores busy which
                also decode and encode, and delays each mask by those batches.
        """
        sizes: deque[tuple[int, ...]] = deque()

        def shrink(frame: Pixels) -> Tensor:
            sizes.append(np.shape(frame)[:2])
            return _shrink(np.asarray(frame), self.network.input_size)

        map_chunks: ChunkMap = map_ahead if threaded and self.device.type == "cpu" else map
        chunks = self._batches(map(shrink, frames))
        if self.window is None:
            predicted = self.network.stream(chunks, map_chunks)
        else:
            predicted = stream_in_windows(self.network, chunks, self.window, map_chunks)
        for chunk in predicted:
            for logits in chunk[0]:
                yield _to_mask(logits, sizes.popleft())

    def _batches(self, frames: Iterator[Tensor]) -> Iterator[Tensor]:
        while batch := list(islice(frames, self.batch_size)):
            yield torch.cat(batch).to(self.device).to(self.dtype).div_(255)[None]


def _shrink(frame: Pixels, side: int) -> Tensor:
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
        raise ValueError(
            f"a frame must be uint8 RGB, [H, W, 3], not {frame.dtype} {list(frame.shape)}"
        )
    pixels = torch.from_numpy(np.require(frame, requirements=["C", "W"]))[None].movedim(-1, 1)
    # On 8-bit pixels this is Pillow's filter, which training and the papers use.
    return F.interpolate(pixels, (side, side), mode="bilinear", antialias=True)


def _to_mask(logits: Tensor, size: tuple[int, ...]) -> Pixels:
    resized = F.interpolate(logits[None].float(), size, mode="bilinear")[0, 0]
    return resized.sigmoid_().mul_(255).round_().to(torch.uint8).cpu().numpy()
