"""Time everything else that users call, at one size and at ten times that size."""

import argparse
import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from harness import SAMPLE, looped_video, seconds
from torchvision.models.segmentation import lraspp_mobilenet_v3_large

import vsod
from vsod.cli import main as command
from vsod.data import index_dataset
from vsod.media.video_reader import VideoFile

INDEXED_PER_FRAME = 50  # So that the default sizes index 2,500 and 25,000 frames.


def blank_dataset(root, frames):
    """Indexing reads only names and some headers, so tiny pictures will do."""
    picture = cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].data
    for index in range(frames):
        for kind in ("frames", "masks"):
            path = root / kind / f"video{index // 100}" / f"{index % 100:05}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(picture)
    return root


def succeed(words):
    if status := command(words):
        raise SystemExit(status)


def jobs_for(folder, length, footage, runtime):
    video = looped_video(folder / "input.mp4", length, source=footage)
    (frames := folder / "data/frames/clip").mkdir(parents=True)
    for frame in VideoFile(video).frames():
        cv2.imwrite(str(frames / f"{frame.name}.jpg"), frame.pixels[..., ::-1])
    vsod.segment(video, folder / "data/masks/clip", threshold=0.5)
    host = lraspp_mobilenet_v3_large(weights_backbone=None, num_classes=1).eval()
    attached = vsod.attach_dcfm(host, ["backbone.4", "backbone.16"])
    clip = np.zeros([1, *runtime.get_inputs()[0].shape[1:]], np.float32)

    def run(*words):
        return partial(succeed, list(map(str, words)))

    def segment(output, *words, source=video):
        return run("segment", source, "-o", folder / output, *words)

    return {
        "video to PNG masks": segment("maps/clip"),
        "frames to PNG masks": segment("masks", source=frames),
        "mask video": segment("mask.mp4"),
        "overlay video": segment("overlay.mp4", "--mode=overlay"),
        "overlay PNGs": segment("overlay", "--mode=overlay"),
        "blurred background": segment("blurred.mp4", "--mode=background"),
        "WebM cut-out": segment("cutout.webm", "--mode=cutout"),
        "ProRes cut-out": segment("cutout.mov", "--mode=cutout"),
        "vsod flow": run("flow", video, "-o", folder / "flow"),
        "vsod score": run("score", folder / "maps", folder / "data"),
        "attach_dcfm on LR-ASPP": partial(vsod.segment, video, folder / "attached", attached),
        "fast in onnxruntime": lambda: [
            runtime.run(None, {"frames": clip})[0].shape for _ in range(length // clip.shape[1])
        ],
        f"indexing {INDEXED_PER_FRAME} times as many": partial(
            index_dataset, blank_dataset(folder / "large", INDEXED_PER_FRAME * length), "all"
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", nargs="?", type=Path, default=SAMPLE, help="the footage to loop")
    parser.add_argument("--frames", type=int, default=50, help="the smaller size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(io.StringIO()):
        exporting = seconds(partial(vsod.export_onnx, exported := Path(name, "fast.onnx")))
        runtime, columns = onnxruntime.InferenceSession(exported), []
        for length in (4, options.frames, 10 * options.frames):  # The first is a warm-up.
            (folder := Path(name, str(length))).mkdir()
            jobs = jobs_for(folder, length, options.video, runtime)
            columns.append({name: seconds(job) for name, job in jobs.items()})
    _, small, large = columns
    print(f"{'frames':28} {options.frames:7} {10 * options.frames:7}")
    for name in small:
        print(
            f"{name:28} {small[name]:6.2f}s {large[name]:6.2f}s {large[name] / small[name]:5.1f}x"
        )
    print(f"exporting fast took {exporting:.0f} s")


if __name__ == "__main__":
    main()
