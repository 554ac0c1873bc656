"""Time our scores against PySODMetrics: python tests/benchmarks/score_speed.py MAPS DAVIS"""

import argparse
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import py_sod_metrics as peer
from harness import seconds

warnings.simplefilter("ignore")
PEER_MEASURES = [peer.Smeasure, peer.Fmeasure, peer.Emeasure, peer.MAE]


def videos(maps, davis, every=1):
    """Yield each video's scored maps and masks, read as the peer's users read them."""
    for folder in sorted(maps.iterdir()):
        names = sorted(path.name for path in folder.iterdir())[1:-1:every]
        places = folder, davis / "Annotations/480p" / folder.name
        yield [[cv2.imread(str(p / name), cv2.IMREAD_GRAYSCALE) for name in names] for p in places]


def peer_loop(loaded, kinds=PEER_MEASURES):
    for greys, masks in loaded:
        for measure in (kind() for kind in kinds):
            for grey, mask in zip(greys, masks, strict=True):
                measure.step(grey, mask)
            measure.get_results()


def our_loop(loaded, frames_per_call):
    from vsod.metrics import SaliencyMetrics

    metrics = SaliencyMetrics()
    for name, (greys, masks) in enumerate(loaded):
        for start in range(0, len(greys), frames_per_call):
            part = slice(start, start + frames_per_call)
            metrics.update(greys[part], masks[part], str(name))
    metrics.compute()


def compare(title, ours, theirs):
    print(f"{title:45} ours {ours:6.2f} s, peer {theirs:6.2f} s, ratio {theirs / ours:4.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", type=Path)
    parser.add_argument("davis", type=Path)
    parser.add_argument("--peer-only", action="store_true", help="what the second row runs")
    options = parser.parse_args()
    if options.peer_only:
        return peer_loop(videos(options.maps, options.davis))

    loaded = [list(map(np.stack, video)) for video in videos(options.maps, options.davis, every=4)]
    our_loop(loaded[:1], 8)
    theirs, frames = seconds(partial(peer_loop, loaded)), sum(len(greys) for greys, _ in loaded)
    for count in (1, 16):
        ours = seconds(partial(our_loop, loaded, count))
        compare(f"{frames} frames in memory, {count} per update", ours, theirs)

    def whole(*command):
        arguments = [sys.executable, *command, options.maps, options.davis]
        return seconds(partial(subprocess.run, arguments, check=True, capture_output=True))

    theirs = whole(__file__, "--peer-only")
    compare(
        "vsod score, the same measures",
        whole("-m", "vsod", "score", "--measures=s,f,e,mae"),
        theirs,
    )
    compare("vsod score, all measures", whole("-m", "vsod", "score"), theirs)


if __name__ == "__main__":
    main()
