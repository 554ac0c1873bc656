"""Time the networks and the engine, against the paper's DCFNet and a bare transcoding loop."""

import argparse
import pkgutil
import tempfile
from itertools import islice
from pathlib import Path

import av
import torch
from harness import SAMPLE, looped_video, median_seconds

import vsod
from vsod.media.encodings import choose_encoding
from vsod.media.video_reader import VideoFile
from vsod.models import DCFNet, GTNet


def plain_call(network, device):
    """One 4-frame clip at 448x448 in float32, as the authors run it."""
    clip = torch.rand(1, 4, 3, 448, 448, device=device)
    return 4, torch.no_grad()(lambda: network(clip)[0].sum().item())


def deployed_network(model, length, **engine):
    """The engine's copy of a network, on frames that are already on the device."""
    segmenter = vsod.Segmenter(model, **engine)
    network, side = segmenter.network, segmenter.network.input_size
    shot = torch.rand(1, length, side, side, 3).to(segmenter.device, segmenter.dtype).movedim(-1, 2)
    chunks = [[chunk] * (1 + bool(network.guide)) for chunk in shot.split(segmenter.batch_size, 1)]
    return length, lambda: sum(logits.sum() for logits in network.stream(chunks)).item()


def stream(model, frames, **engine):
    segmenter = vsod.Segmenter(model, **engine)
    return len(frames), lambda: sum(1 for _ in segmenter.stream(frames))


def transcode(source, output):
    """Decode and encode with our codec settings, and never leave YUV."""
    with av.open(source) as reader, av.open(output, "w") as writer:
        video = reader.streams.video[0]
        video.codec_context.thread_type = "AUTO"
        size = video.codec_context.height, video.codec_context.width
        encoding = choose_encoding(output.suffix, size)
        copy = writer.add_stream(encoding.codec, 24, dict(encoding.options))
        copy.codec_context.height, copy.codec_context.width = size
        for frame in reader.decode(video):
            frame.pict_type = av.video.frame.PictureType.NONE
            writer.mux(copy.encode(frame))
        writer.mux(copy.encode(None))


def report(jobs, rounds):
    """Print each job's rate, and its ratio to the first one's."""
    times = median_seconds({name: job for name, (_, job) in jobs.items()}, rounds)
    rates = {name: length / times[name] for name, (length, _) in jobs.items()}
    for name, rate in rates.items():
        print(f"{name:36} {rate:8.2f} frames/s {rate / next(iter(rates.values())):7.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", nargs="?", type=Path, default=SAMPLE, help="the footage to loop")
    parser.add_argument("--frames", type=int, default=600, help="the length to loop it to")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--compile", action="store_true", help="for the rows that read no file")
    parser.add_argument(
        "--peer",
        metavar="MODULE:FUNCTION",
        help="the authors' code, as a function of a [1, 4, 3, 448, 448] clip",
    )
    options = parser.parse_args()
    engine = {"device": options.device, "batch_size": options.batch_size}
    kept = engine | {"compile": options.compile}
    length = options.frames
    few = max(length // 40, 1) if options.device == "cpu" else length  # For the large networks.

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        video = looped_video(folder / "480p.mp4", length, source=options.video)
        short = looped_video(folder / "short.mp4", 2 * few, source=options.video)
        large = looped_video(folder / "1080p.mp4", length // 3, (1920, 1080), options.video)
        frames = [frame.pixels for frame in islice(VideoFile(video).frames(), 200)]

        def file_job(source, output, model="fast", **settings):
            settings |= engine | {"overwrite": True}
            length = VideoFile(source).length
            return length, lambda: vsod.segment(source, folder / output, model, **settings)

        networks = {"released DCFNet": pkgutil.resolve_name(options.peer)} if options.peer else {}
        networks["DCFNet(), called plainly"] = DCFNet().eval().to(options.device)
        jobs = {name: plain_call(network, options.device) for name, network in networks.items()}
        jobs |= {
            "DCFNet(), Segmenter": stream(DCFNet(), frames[:few], **kept),
            "DCFNet(), network": deployed_network(DCFNet(), few, **kept),
            "GTNet(), network": deployed_network(GTNet(), few, **kept),
            "fast, network": deployed_network("fast", len(frames), **kept),
            "fast, Segmenter": stream("fast", frames, **kept),
            "fast, video to masks": file_job(video, "masks"),
            "fast, video to masks, float32": file_job(video, "masks", precision="float32"),
            "gtnet-small, video to masks": file_job(video, "masks", "gtnet-small"),
            "accurate, video to masks": file_job(short, "masks", "accurate"),
        }
        report(jobs, options.rounds)
        jobs = {
            "1080p, decode and encode": (length // 3, lambda: transcode(large, folder / "a.mp4")),
            "1080p, fast, overlay": file_job(large, "b.mp4", mode="overlay"),
        }
        report(jobs, options.rounds)


if __name__ == "__main__":
    main()
