import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import EarlyStopping, LambdaCallback, ModelCheckpoint
from torch.testing import assert_close

from tests.helpers import TINY, moved_parts, quiet_trainer, snapshot, tiny_gtnet, tiny_network
from tests.tasks.three_phases import three_phases
from vsod import VsodError, create_model
from vsod.data import Augmentation, SaliencyDataModule
from vsod.models import DCFNet, GTNet
from vsod.tasks import Optimization, Phase, SaliencyTask


def two_phases(datasets, workers):
    phases = [
        Phase("stills", 2, {"temporal_stages": 0}, {"batch_size": 3}),
        Phase("clips", 2, optimization={"frozen": ["backbone"]}),
    ]
    data = SaliencyDataModule(datasets / "DUTS-TR", clips_per_epoch=5, num_workers=workers)
    return SaliencyTask(tiny_network(temporal_stages=1), phases=phases), data


def keeping_every_epoch(folder, *callbacks, **options):
    keep = ModelCheckpoint(folder, "{epoch}", save_top_k=-1, save_on_train_epoch_end=True)
    return quiet_trainer(callbacks=[keep, *callbacks], enable_checkpointing=True, **options)


def test_each_phase_has_its_own_data_parts_and_optimiser(datasets, tmp_path):
    task, data = three_phases(datasets)
    states, steps = [snapshot(task.network)], []

    def note_step(trainer, _, __, batch, ___):
        counts = {int(state["step"]) for state in trainer.optimizers[0].state.values()}
        steps.append((len(batch.frames), batch.guide is not None, counts))

    watch = LambdaCallback(
        on_train_batch_end=note_step,
        on_train_epoch_end=lambda *_: states.append(snapshot(task.network)),
    )
    keeping_every_epoch(tmp_path, watch).fit(task, data)
    assert len(states) == 7
    assert moved_parts(states[0], states[2]) == {"motion"}
    assert moved_parts(states[2], states[4]) == {"appearance"}
    assert moved_parts(states[4], states[6]) == {"motion", "appearance", "modulators"}
    assert "motion.backbone" not in moved_parts(states[4], states[6], depth=2)
    assert steps[:4] == [(2, True, {step}) for step in range(1, 5)]
    assert steps[4:6] == [(4, False, {1}), (4, False, {2})]
    assert steps[6] == (2, True, {1})

    # A checkpoint is the network that its phase trained, and can start the whole one.
    models = [create_model(tmp_path / f"epoch={epoch}.ckpt") for epoch in (1, 3, 5)]
    assert [model.streams for model in models] == ["motion", "appearance", "both"]
    restarted = SaliencyTask(tiny_gtnet(), weights=str(tmp_path / "epoch=3.ckpt"))
    assert not moved_parts(states[4], snapshot(restarted.network))
    first, alone = (
        quiet_trainer().test(scored, data, checkpoint, verbose=False)
        for scored, checkpoint in [
            (task, tmp_path / "epoch=1.ckpt"),
            (SaliencyTask(models[0]), None),
        ]
    )
    assert first == alone


@pytest.mark.parametrize(
    ("build", "workers", "epochs"),
    [(three_phases, 0, range(5)), (three_phases, 1, [1]), (two_phases, 0, range(3))],
)
def test_a_run_killed_in_any_phase_ends_with_the_same_weights(
    datasets, tmp_path, build, workers, epochs
):
    def run(folder, checkpoint=None):
        task, data = build(datasets, workers)
        torch.manual_seed(len(str(checkpoint)))  # Nothing may hang on the process's own seed.
        keeping_every_epoch(folder, check_val_every_n_epoch=3).fit(task, data, ckpt_path=checkpoint)
        return task.network.state_dict()

    unbroken = run(tmp_path / "unbroken")
    for epoch in epochs:
        resumed = run(tmp_path / str(epoch), tmp_path / f"unbroken/epoch={epoch}.ckpt")
        assert_close(resumed, unbroken, rtol=0, atol=0)


def test_two_processes_agree_resume_and_score_like_one(datasets, tmp_path):
    root = Path(__file__).parents[2]
    command = [sys.executable, "-m", "tests.tasks.three_phases", datasets, tmp_path]
    subprocess.run(command, cwd=root, check=True, timeout=300)
    weights = [torch.load(path) for path in tmp_path.glob("weights-*.pt")]
    assert len(weights) == 4  # Two ranks of the unbroken run, and of the resumed one.
    for other in weights[1:]:
        assert_close(other, weights[0], rtol=0, atol=0)
    hosted = [torch.load(tmp_path / f"hosted-{rank}.pt") for rank in (0, 1)]
    assert_close(*hosted, rtol=0, atol=0)
    assert hosted[0]["temporal.0.block.blend.gate.bias"] != 0
    for name in ("DAVIS", "three", "one"):
        task, _ = three_phases(datasets)
        data = SaliencyDataModule(val=datasets / name)
        [alone] = quiet_trainer().validate(task, data, tmp_path / "unbroken/epoch=5.ckpt", False)
        assert json.loads((tmp_path / f"{name}.json").read_text()) == pytest.approx(alone, abs=1e-4)


@pytest.mark.parametrize(
    ("optimization", "expected"),
    [
        (Optimization(1), [1, 0.8536, 0.5, 0.1464]),
        (Optimization(1, triangular=True, sgd_momentum=0.9), [0.01, 0.505, 1, 0.505]),
        (Optimization(1, warmup_steps=0, decay_epochs=1), [1, 1, 0.1, 0.1]),
    ],
)
def test_each_phase_runs_its_schedule_from_the_start(datasets, optimization, expected):
    optimization.learning_rate, rates = 1e-6, []
    note = LambdaCallback(
        on_before_optimizer_step=lambda _, __, adam: rates.append(adam.param_groups[0]["lr"] * 1e6)
    )
    task = SaliencyTask(tiny_gtnet(), optimization=optimization, phases=[Phase(epochs=2), Phase()])
    data = SaliencyDataModule(datasets / "DUTS-TR", batch_size=1, clips_per_epoch=3)
    quiet_trainer(max_epochs=4, accumulate_grad_batches=2, callbacks=[note]).fit(task, data)
    assert rates == pytest.approx(expected * 2, abs=1e-4)


def test_parts_go_by_their_innermost_longest_name():
    network = DCFNet(**TINY)
    rates = Optimization(1, {"backbone.stages.0": 3, "backbone": 2}).peak_rates(network)
    parts = network.head, network.backbone.stages[1], network.backbone.stages[0]
    assert [{rates[p] for p in part.parameters()} for part in parts] == [{1}, {2}, {3}]
    network = tiny_gtnet()
    rates = Optimization(1, {"motion.backbone": 3, "backbone": 2}).peak_rates(network)
    parts = network.modulators, network.appearance.backbone, network.motion.backbone
    assert [{rates[p] for p in part.parameters()} for part in parts] == [{1}, {2}, {3}]


@pytest.mark.parametrize(
    ("phase", "message"),
    [
        (Phase(optimization={"frozen": ["encoder"]}), "its parts are motion, appearance"),
        (
            Phase("idle", 1, {"streams": "motion"}, optimization={"frozen": ["motion"]}),
            "nothing to train",
        ),
        (Phase(data={"mix": {"davsod": 1}}), "the mix names 'davsod'"),
        (Phase(data={"batchsize": 1}), "no setting 'batchsize'"),
        (Phase(output_weights={"side": 1}), "no output 'side'"),
    ],
)
def test_a_fault_in_a_late_phase_shows_before_any_training(datasets, phase, message):
    trainer, data = quiet_trainer(), SaliencyDataModule(datasets / "DUTS-TR")
    with pytest.raises(VsodError, match=message):
        trainer.fit(SaliencyTask(tiny_gtnet(), phases=[Phase(epochs=1), phase]), data)
    assert trainer.global_step == 0


def test_the_warm_up_takes_a_tenth_of_a_short_phase_at_most():
    assert Optimization().rate_factor(24, 10**6, 0) == pytest.approx(0.5)
    assert Optimization().rate_factor(1, 20, 0) > 0.97


def test_a_phase_changes_only_the_settings_that_it_names(datasets):
    augmentation = {"scenes": {"small": 0.5}}
    phase = Phase(optimization={"learning_rate": 7}, data={"augmentation": augmentation})
    task = SaliencyTask(
        tiny_gtnet(), optimization=Optimization(frozen=["backbone"]), phases=[phase]
    )
    [stage] = task.curriculum.stages
    assert stage.optimization == Optimization(7, frozen=["backbone"])
    data = SaliencyDataModule(datasets / "DUTS-TR", augmentation=Augmentation(horizontal_flip=0))
    merged = data.training_loader(stage.network, phase.data).dataset.augmentation
    assert (merged.horizontal_flip, merged.scenes.small) == (0, 0.5)


def test_early_stopping_waits_for_the_last_phase(datasets):
    trainer = quiet_trainer(callbacks=[EarlyStopping("val/videos", patience=1)])
    trainer.fit(*three_phases(datasets))
    assert trainer.current_epoch == 6


def test_validating_on_training_videos_takes_insisting(datasets):
    root = datasets / "DUTS-TR"
    with pytest.raises(VsodError, match="which training sees too"):
        quiet_trainer(max_steps=1).fit(SaliencyTask(tiny_gtnet()), SaliencyDataModule(root, root))
    trainer = quiet_trainer(max_epochs=1, overfit_batches=1)
    trainer.fit(
        SaliencyTask(tiny_gtnet()), SaliencyDataModule([root], root, splits={"val": "train"})
    )
    assert "val/s_measure" in trainer.callback_metrics


def test_only_the_last_phase_may_be_endless():
    with pytest.raises(VsodError, match="'second' never starts"):
        SaliencyTask(tiny_gtnet(), phases=[Phase(), Phase("second")])


def test_sync_batchnorm_may_not_strip_activations(datasets):
    trainer = Trainer(accelerator="cpu", sync_batchnorm=True, strategy="ddp", logger=False)
    with pytest.raises(VsodError, match="convert_sync_batchnorm"):
        trainer.fit(
            SaliencyTask(GTNet("test_efficientnet", flow_method="dis")),
            SaliencyDataModule(datasets / "DAVIS"),
        )
