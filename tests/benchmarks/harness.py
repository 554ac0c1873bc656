"""What the timing scripts share."""

import statistics
import time
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import cv2

from vsod.media.video_reader import VideoFile, VideoFormat
from vsod.media.video_writer import video_writer

SAMPLE = Path(__file__).parents[2] / "examples" / "cockatoo.mp4"


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def median_seconds(jobs, rounds):
    """Time named jobs after a warm-up. They take turns, so that a change in load touches all."""
    turns = [{name: seconds(job) for name, job in jobs.items()} for _ in range(1 + rounds)]
    return {name: statistics.median(turn[name] for turn in turns[1:]) for name in jobs}


def looped_video(path, length, size=(854, 480), source=SAMPLE):
    """Write a video that plays the source forwards and backwards, so that it has no cuts."""
    frames = list(islice(VideoFile(source).frames(), 100))
    with video_writer(path, VideoFormat()) as write:
        for index, frame in enumerate(islice(cycle(frames + frames[-2:0:-1]), length)):
            write(frame._replace(time=Fraction(index, 24)), cv2.resize(frame.pixels, size))
    return path
