"""The flow or depth of a dataset's frames."""

from collections.abc import Sequence
from dataclasses import dataclass

from vsod.arrays import Field
from vsod.data.video import Video
from vsod.errors import VsodError
from vsod.flow import FlowCache, FlowEstimator
from vsod.flow.estimator import pair_up
from vsod.media.pictures import read_picture
from vsod.models import SaliencyNetwork
from vsod.models.guides import GuideKind, read_guide
from vsod.options import Progress
from vsod.threads import map_ahead


@dataclass
class GuideOptions:
    """Where flow and depth come from. Which of them is needed, the network says.

    Args:
        flow_cache: The folder for estimated flow. See ``FlowCache``.
        raft_weights: See ``FlowEstimator``.
        ready_flow: Read the dataset's own flow files instead of estimating flow.
        invert_depth: Swap near and far.
    """

    flow_cache: str | None = None
    raft_weights: str | None = None
    ready_flow: bool = False
    invert_depth: bool = False

    def stored(self, kind: GuideKind, video: Video, index: int) -> Field | None:
        """Read a frame's guide from the dataset. ``None`` leaves its flow to be estimated."""
        if kind == "flow" and not self.ready_flow:
            return None
        if path := video.guides.get(kind, {}).get(index):
            return read_guide(path, kind, self.invert_depth)
        # Flow folders hold one file for each pair of frames, so one end has none.
        if kind == "flow" and index in (0, len(video.frames) - 1):
            return None
        raise VsodError(
            f"{video.frames[index]} has no {kind} file: put one of the same name in a folder "
            f"named {kind}, beside the folder of masks"
        )


class GuideReader:
    """Give a network its guide for any frame of a dataset, from a file or by estimating flow."""

    def __init__(self, network: SaliencyNetwork, options: GuideOptions) -> None:
        self.kind, self.flow, self.options = network.guide, network.flow, options
        cache = FlowCache(options.flow_cache)
        self.estimator = (
            FlowEstimator(self.flow, cache, options.raft_weights) if self.flow else None
        )

    def read(self, video: Video, index: int) -> Field | None:
        """Return the guide, or ``None`` if the network takes none or a still has no flow."""
        field = self.kind and self.options.stored(self.kind, video, index)
        if field is None and self.estimator is not None and len(video.frames) > 1:
            return self.estimator.of_file(video.frames, index)
        return field


def fill_flow_cache(
    videos: Sequence[Video], estimator: FlowEstimator, progress: Progress | None = None
) -> int:
    """Put the flow of every frame into the estimator's cache, and return how many there are."""
    moving = [video for video in videos if len(video.frames) > 1]
    for video in moving:
        shrunk = map_ahead(lambda path: estimator.shrink(read_picture(path)), video.frames)
        for done, _ in enumerate(map_ahead(estimator.estimate, pair_up(shrunk)), start=1):
            if progress:
                progress(video.name, done, len(video.frames))
    return sum(len(video.frames) for video in moving)
