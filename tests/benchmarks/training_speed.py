"""Time the last phase of some configs, and the share of it that is not spent waiting for batches.

Run it where the configs find their data/ folder. Further arguments go to `vsod fit`.
"""

import argparse
import sys
import time
from itertools import count

from pytorch_lightning import Callback
from pytorch_lightning.cli import LightningCLI

from vsod.configs import CONFIGS
from vsod.data import SaliencyDataModule
from vsod.tasks import SaliencyTask

WARM_UP = 3


class Stopwatch(Callback):
    """Split the time between steps into the step itself and the wait for its batch."""

    def __init__(self):
        self.steps, self.stepping, self.waiting, self.frames = count(), 0.0, 0.0, 0
        self.counts, self.last = False, 0.0

    def lap(self):
        start, self.last = self.last, time.perf_counter()
        return (self.last - start) * self.counts

    def on_train_batch_start(self, trainer, task, batch, index):
        self.counts = next(self.steps) >= WARM_UP
        self.waiting += self.lap()
        self.frames += batch.labelled.numel() * self.counts

    def on_train_batch_end(self, trainer, task, outputs, batch, index):
        outputs["loss"].item()  # Waits for a GPU.
        self.stepping += self.lap()


def time_config(name, steps, settings):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    quiet |= {"devices": 1, "strategy": "auto", "limit_val_batches": 0, "callbacks": "null"}
    words = [f"--config={CONFIGS[name]}", *(f"--trainer.{k}={v}" for k, v in quiet.items())]
    words += ["--trainer.enable_checkpointing=false", f"--trainer.max_steps={WARM_UP + steps}"]
    cli = LightningCLI(SaliencyTask, SaliencyDataModule, None, args=[*words, *settings], run=False)
    last = cli.model.curriculum.stages[-1]
    last.phase.epochs, last.first_epoch = None, 0
    cli.model.curriculum.stages[:] = [last]
    cli.trainer.callbacks.append(watch := Stopwatch())
    cli.trainer.fit(cli.model, cli.datamodule)
    total = watch.stepping + watch.waiting
    return f"{watch.frames / total:7.1f} frames/s, {watch.stepping / total:.0%} of a cached batch's"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--configs", nargs="+", default=["fast", "gtnet-small", "accurate"])
    parser.add_argument("--steps", type=int, default=15)
    options, settings = parser.parse_known_args()
    del sys.argv[1:]  # Lightning would read them too.
    results = {name: time_config(name, options.steps, settings) for name in options.configs}
    for name, result in results.items():
        print(f"{name:12} {result}")


if __name__ == "__main__":
    main()
