"""The streaming engine: RGB arrays in, masks out."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from os import PathLike

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vsod.arrays import Pixels
from vsod.errors import VsodError
from vsod.flow import FlowCache, FlowEstimator
from vsod.inference.deployment import choose_device, choose_dtype, compile_parts, deploy
from vsod.inference.inputs import GuidedFrame, Guides, checked_frames, network_inputs
from vsod.inference.windows import stream_in_windows
from vsod.media.cuts import ShotCounter
from vsod.models import SaliencyNetwork, create_model
from vsod.models.network import ChunkMap
from vsod.options import CPU_BATCH_SIZE, GPU_BATCH_SIZE, Precision, require_positive
from vsod.threads import map_ahead
from vsod.zoo import DEFAULT_MODEL

MOST_FLOW_THREADS = 8


class Segmenter:
    """Turn the frames of a video into masks, in constant memory.

    Unless ``window`` is set, the masks are those of one call of the network on each whole shot,
    whatever the batch size.

    Args:
        model: A zoo name, a weights file or a network. A network is copied, never changed.
        device: The default is a CUDA GPU if there is one, and else the CPU.
        precision: ``"auto"`` is bfloat16 where the hardware has it, and else float32.
        batch_size: Frames per step of the network. The default is 4 on a CPU, and else 8.
        window: Instead, cut the video into separate windows of this many frames. That leaves
            seams; 4 reproduces the released DCFNet.
        detect_cuts: Start afresh after each hard cut. Windows ignore cuts, as the authors' do.
        compile: Run the network through ``torch.compile``. That takes a minute or more at
            first, and needs a C++ compiler.
        raft_weights: For a network that reads RAFT flow, a local copy of RAFT's weights.
        flow_cache: Where to keep estimated flow. The default is nowhere.

    Examples:
        >>> import numpy as np
        >>> frames = np.zeros((3, 48, 64, 3), np.uint8)
        >>> [mask.shape for mask in Segmenter("fast").stream(frames)]
        [(48, 64), (48, 64), (48, 64)]
    """

    def __init__(
        self,
        model: str | PathLike[str] | SaliencyNetwork = DEFAULT_MODEL,
        device: str | torch.device | None = None,
        precision: Precision = "auto",
        batch_size: int | None = None,
        window: int | None = None,
        *,
        detect_cuts: bool = True,
        compile: bool = False,
        raft_weights: str | PathLike[str] | None = None,
        flow_cache: FlowCache | None = None,
    ) -> None:
        require_positive(batch_size=batch_size, window=window)
        self.device = choose_device(device)
        self.window, self.detect_cuts = window, detect_cuts and window is None
        usual = CPU_BATCH_SIZE if self.device.type == "cpu" else GPU_BATCH_SIZE
        self.batch_size = window or batch_size or usual
        network = model if isinstance(model, SaliencyNetwork) else create_model(model)
        is_safe = network.runs_in_bfloat16 or precision != "auto"
        self.dtype = choose_dtype(precision if is_safe else "float32", self.device)
        self.network = deploy(network, self.device, self.dtype)
        if compile:
            compile_parts(self.network, self.device)
        self._estimator = None
        if network.flow is not None:
            self._estimator = FlowEstimator(network.flow, flow_cache, raft_weights, self.device)

    def stream(
        self, frames: Iterable[Pixels], guides: Guides | None = None, *, threaded: bool = False
    ) -> Iterator[Pixels]:
        """Yield a uint8 ``[H, W]`` mask for each uint8 ``[H, W, 3]`` RGB frame, in order.

        A mask is 255 times the probability that a pixel is salient. Frames are read as they are
        needed: at most ``batch_size + network.future_frames - 1`` ahead of the mask. If flow is
        estimated, the first mask also waits for the second frame.

        Args:
            frames: The frames of one video.
            guides: For an RGB-D network, each frame's depth, ``[H, W]``. For one that reads flow,
                each frame's flow, ``[H, W, 2]``; where that is ``None``, or by default, it is
                estimated as the weights record. Guides may be of another size than the frames.
                Each is read just after its frame.
            threaded: Estimate flow in several threads and, on a CPU, work on two more batches at
                once. That keeps cores busy which also decode and encode, and delays each mask.
        """
        if guides is not None and self.network.guide is None:
            raise VsodError("this network reads neither flow nor depth: give it frames alone")
        shot_of = ShotCounter() if self.detect_cuts else lambda _: 0
        for _, shot in groupby(checked_frames(frames, guides), lambda given: shot_of(given[0])):
            yield from self._stream_shot(shot, threaded)

    def _stream_shot(self, shot: Iterator[GuidedFrame], threaded: bool) -> Iterator[Pixels]:
        sizes: deque[tuple[int, ...]] = deque()

        def note_size(given: GuidedFrame) -> GuidedFrame:
            sizes.append(given[0].shape[:2])
            return given

        map_chunks: ChunkMap = map_ahead if threaded and self.device.type == "cpu" else map
        runs_dis = self.network.flow is not None and self.network.flow.method == "dis"
        workers = min(torch.get_num_threads(), MOST_FLOW_THREADS)
        map_pairs: ChunkMap = (
            partial(map_ahead, workers=workers, depth=workers) if threaded and runs_dis else map
        )
        given = map(note_size, shot)
        inputs = network_inputs(self.network, given, self._estimator, self.device, map_pairs)
        chunks = self._batches(inputs)
        if self.window is None:
            predicted = self.network.stream(chunks, map_chunks)
        else:
            predicted = stream_in_windows(self.network, chunks, self.window, map_chunks)
        for chunk in predicted:
            for logits in chunk[0]:
                yield _to_mask(logits, sizes.popleft())

    def _batches(self, inputs: Iterator[list[Tensor]]) -> Iterator[list[Tensor]]:
        while batch := list(islice(inputs, self.batch_size)):
            frames, *guide = (
                torch.cat(column).to(self.device).to(self.dtype)[None]
                for column in zip(*batch, strict=True)
            )
            yield [frames.div_(255), *guide]


def _to_mask(logits: Tensor, size: tuple[int, ...]) -> Pixels:
    if len(logits) != 1:
        raise VsodError(f"the network gives {len(logits)} maps for a frame: give it one class")
    if logits.is_cpu:  # OpenCV takes the same steps in half the time.
        resized = torch.from_numpy(cv2.resize(logits[0].float().numpy(), size[::-1]))
        return np.asarray(cv2.convertScaleAbs(resized.sigmoid_().numpy(), alpha=255), np.uint8)
    resized = F.interpolate(logits[None].float(), size, mode="bilinear")[0, 0]
    return resized.sigmoid_().mul_(255).round_().to(torch.uint8).cpu().numpy()
