"""GTNet's curriculum in miniature. Run as a script, it trains and scores in two processes."""

import json
import os
import shutil
import sys
from pathlib import Path

import torch
from pytorch_lightning.callbacks import ModelCheckpoint

from tests.helpers import Foreign, quiet_trainer, tiny_gtnet
from vsod import attach_dcfm
from vsod.data import SaliencyDataModule
from vsod.tasks import Phase, SaliencyTask


def three_phases(datasets, workers=0):
    phases = [
        Phase("motion", 2, {"streams": "motion"}, {"mix": {"davis": 1}}),
        Phase("appearance", 2, {"streams": "appearance"}, {"mix": {"duts": 1}, "batch_size": 4}),
        Phase("both", 2, optimization={"frozen": ["motion.backbone"]}),
    ]
    roots = {"davis": datasets / "DAVIS", "duts": datasets / "DUTS-TR"}
    data = SaliencyDataModule(
        roots, datasets / "DAVIS", batch_size=2, clips_per_epoch=4, num_workers=workers
    )
    return SaliencyTask(tiny_gtnet(), phases=phases), data


def main(datasets, output):
    os.environ["MASTER_ADDR"] = "127.0.0.1"
    options = {"devices": 2, "strategy": "ddp", "check_val_every_n_epoch": 3}
    if "LOCAL_RANK" not in os.environ:
        # Three videos leave one process a repeated one, and one video leaves it no other.
        for name, videos in {"three": ["bear", "cows", "dog"], "one": ["dog"]}.items():
            for kind in ("JPEGImages", "Annotations"):
                for video in videos:
                    source = datasets / "DAVIS" / kind / "480p" / video
                    shutil.copytree(source, datasets / name / kind / video)
    for name, checkpoint in {"unbroken": None, "resumed": output / "unbroken/epoch=2.ckpt"}.items():
        task, data = three_phases(datasets)
        keep = ModelCheckpoint(
            output / name, "{epoch}", save_top_k=-1, save_on_train_epoch_end=True
        )
        trainer = quiet_trainer(callbacks=[keep], enable_checkpointing=True, **options)
        trainer.fit(task, data, ckpt_path=checkpoint)
        torch.save(task.network.state_dict(), output / f"weights-{name}-{trainer.global_rank}.pt")
    for name in ("DAVIS", "three", "one"):
        data, checkpoint = SaliencyDataModule(val=datasets / name), output / "unbroken/epoch=5.ckpt"
        [scores] = trainer.validate(task, data, checkpoint, verbose=False)
        if trainer.is_global_zero:
            (output / f"{name}.json").write_text(json.dumps(scores))
    hosted, trainer = (
        attach_dcfm(Foreign(), ["encoder"], input_size=32),
        quiet_trainer(max_epochs=2, **options),
    )
    trainer.fit(SaliencyTask(hosted), SaliencyDataModule(datasets / "DAVIS", batch_size=2))
    torch.save(hosted.state_dict(), output / f"hosted-{trainer.global_rank}.pt")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
