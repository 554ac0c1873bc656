"""Score models on views of DAVIS val that stand for what the benchmark lacks."""

import argparse
from collections import defaultdict
from itertools import islice, product

import numpy as np

import vsod
from vsod.data import index_dataset
from vsod.media.pictures import read_picture
from vsod.metrics import SaliencyMetrics

FRAMES_PER_VIDEO = 4
SMALL, EMPTY = 0.03, 0.01  # Shares of the frame.


def views(frames, mask):
    """Yield each case's name, its frames (the one to score is in the middle) and its mask."""
    height, width = mask.shape
    yield "as it is", frames, mask
    yield "lone picture", frames[1:2], mask
    if 0 < mask.mean() < SMALL:
        yield "small object", frames, mask
    if mask.any():
        narrow = height * 9 // 16
        left = int(np.clip(np.nonzero(mask)[1].mean() - narrow / 2, 0, width - narrow))
        yield "portrait", frames[:, :, left : left + narrow], mask[:, left : left + narrow]
    halves = ([np.s_[: side // 2], np.s_[side // 2 :]] for side in mask.shape)
    for quarter in islice((q for q in product(*halves) if not mask[q].any()), 1):
        yield "no object", frames[:, *quarter], mask[quarter]


def middle_mask(segmenter, frames):
    middle = len(frames) // 2
    # A network that reads flow needs one neighbour, and no mask for it.
    start = middle if segmenter.network.guide else 0
    return next(islice(segmenter.stream(frames[start:]), middle - start, None))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("davis")
    parser.add_argument("--models", nargs="+", default=vsod.list_models())
    options = parser.parse_args()
    for model in options.models:
        segmenter = vsod.Segmenter(model, batch_size=1, detect_cuts=False)
        metrics, left_empty = defaultdict(lambda: SaliencyMetrics(["s"])), []
        for video in index_dataset(options.davis, "val").videos:
            for index in np.linspace(1, len(video.frames) - 2, FRAMES_PER_VIDEO).astype(int):
                frames = np.stack(list(map(read_picture, video.frames[index - 1 : index + 2])))
                for case, view, mask in views(frames, video.read_mask(index)):
                    predicted = middle_mask(segmenter, view)
                    if case == "no object":
                        left_empty.append((predicted > 127).mean() < EMPTY)
                    else:
                        metrics[case].update(predicted[None], mask[None], video.name)
        print(model)
        for case, metric in metrics.items():
            scores = metric.compute()
            print(f"  {case:14} S {scores['s_measure']:.3f} on {scores['frames']:.0f} frames")
        print(f"  {'no object':14} {sum(left_empty)} of {len(left_empty)} stay empty")


if __name__ == "__main__":
    main()
