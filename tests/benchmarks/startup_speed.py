"""Time how long the command takes to start, in new processes."""

import subprocess
import sys
import tempfile
from functools import partial

from harness import SAMPLE, median_seconds

# Leaving at once keeps the interpreter's shutdown out of every figure.
FIRST_MASK = f"""
import os, sys, vsod.cli, vsod.media.jobs as jobs
write = jobs.write_png
jobs.write_png = lambda *arguments: (write(*arguments), os._exit(0))
vsod.cli.main(["segment", {str(SAMPLE)!r}, "-o", sys.argv[1]])
"""


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "vsod --help": python("-m", "vsod", "--help"),
            "import torch, timm": python("-c", "import os, torch, timm; os._exit(0)"),
            "vsod segment, to its first mask": python("-c", FIRST_MASK, folder),
        }
        for name, time in median_seconds(jobs, rounds=5).items():
            print(f"{name:32} {time:5.2f} s")
