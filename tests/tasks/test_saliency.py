import json
import shutil

import pytest
import torch
import torch.nn.functional as F
from pytorch_lightning.callbacks import LambdaCallback
from pytorch_lightning.loggers import CSVLogger, TensorBoardLogger
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.testing import assert_close

from tests.helpers import (
    TINY,
    TINY_GTNET,
    TINY_VIT,
    Foreign,
    load_folder,
    moved_parts,
    quiet_trainer,
    save_picture,
    snapshot,
    tiny_gtnet,
    tiny_network,
    tree,
)
from vsod import attach_dcfm, create_model
from vsod.cli import main
from vsod.cpu_kernels import DepthwiseInFloat32
from vsod.data import SaliencyDataModule
from vsod.losses import HybridLoss
from vsod.media.pictures import read_picture
from vsod.models import CPD, DCFNet, GCPANet, GTNet, GuidedViT
from vsod.tasks import Optimization, SaliencyTask, SamplePredictions

NETWORKS = {
    "DCFNet": lambda: DCFNet(**TINY),
    "GTNet": lambda: GTNet(**TINY_GTNET),
    "GTNet on a MobileNet": lambda: GTNet(**TINY_GTNET | {"backbone": "test_efficientnet"}),
    "CPD+DCF": lambda: CPD("test_resnet", width=8, input_size=48, dcfm=True),
    "GCPA+DCF": lambda: GCPANet("test_resnet", width=8, input_size=48, dcfm=True),
    "a foreign host": lambda: attach_dcfm(Foreign(), ["encoder"], input_size=48),
    "GuidedViT": lambda: GuidedViT(**TINY_VIT),
}


def steps_of(task, data, **options):
    """Train, and return each step's batch and loss."""
    steps = []
    note = LambdaCallback(on_train_batch_end=lambda *a: steps.append((a[3], a[2]["loss"])))
    quiet_trainer(callbacks=[note], **options).fit(task, data)
    return steps


def test_training_learns_the_boxes_and_the_checkpoint_is_a_model(datasets, tmp_path):
    network = DCFNet(**TINY, temporal_stages=1)
    optimization = Optimization(learning_rate=1e-2, warmup_steps=2)
    task = SaliencyTask(network, loss=HybridLoss(ssim=0), optimization=optimization)
    data = SaliencyDataModule(
        datasets / "DUTS-TR", datasets / "DUTS-TE", clip_length=1, clips_per_epoch=240
    )
    fitted = quiet_trainer(max_epochs=1)
    fitted.fit(task, data)
    assert fitted.callback_metrics["val/max_f"] > 0.8
    fitted.save_checkpoint(tmp_path / "last.ckpt")
    assert_close(create_model(tmp_path / "last.ckpt").state_dict(), network.state_dict())


def test_frozen_parts_and_their_statistics_do_not_move(datasets):
    network = tiny_network()
    before = snapshot(network)
    optimization = Optimization(frozen=["backbone", "temporal.0"], fixed_statistics=["head"])
    data = SaliencyDataModule(datasets / "DAVIS", datasets / "DAVIS", clips_per_epoch=1)
    trainer = quiet_trainer(max_epochs=2, num_sanity_val_steps=1, precision="bf16-mixed")
    trainer.fit(SaliencyTask(network, optimization=optimization), data)
    moved = moved_parts(before, snapshot(network), depth=None)
    assert not any(key.startswith(("backbone.", "temporal.0.")) for key in moved)
    assert {"head.predict.0.bn.weight", "temporal.1.merge.bn.running_mean"} <= moved
    assert "head.predict.0.bn.running_mean" not in moved
    assert all(parameter.requires_grad for parameter in network.parameters())


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("build", NETWORKS.values(), ids=NETWORKS)
def test_every_network_trains_on_one_clip_and_on_empty_masks(datasets, build, precision):
    if precision == "16-mixed" and not torch.cuda.is_available():
        pytest.skip("float16 training needs a GPU")
    for mask in (datasets / "DAVIS/Annotations/480p/bear").iterdir():
        save_picture(mask, read_picture(mask) * 0)
    task, data = SaliencyTask(build()), SaliencyDataModule(datasets / "DAVIS", batch_size=1)
    accelerator = "cuda" if precision == "16-mixed" else "cpu"
    steps = steps_of(task, data, max_epochs=1, precision=precision, accelerator=accelerator)
    assert {bool(batch.masks.any()) for batch, _ in steps} == {True, False}
    assert all(loss.isfinite() for _, loss in steps)
    assert all(tensor.isfinite().all() for tensor in task.state_dict().values())


def test_gtnets_loss_is_eq_12(datasets):
    task = SaliencyTask(tiny_gtnet(), loss=HybridLoss(iou=0, ssim=0))
    [(batch, loss)] = steps_of(task, SaliencyDataModule(datasets / "DAVIS"), max_steps=1)
    student, teacher = tiny_gtnet().train().outputs(batch.frames, batch.guide)
    terms = [F.binary_cross_entropy_with_logits(z, batch.masks) for z in (teacher, student)]
    assert_close(loss, 0.5 * terms[0] + 0.5 * terms[1], atol=1e-4, rtol=0)


def test_unlabelled_frames_are_context_and_not_empty_masks(datasets):
    for mask in (datasets / "DAVIS/Annotations").rglob("0000[02-9].png"):
        mask.unlink()
    seen = []

    class Recording(HybridLoss):
        def forward(self, logits, masks):
            seen.append(masks)
            return super().forward(logits, masks)

    task = SaliencyTask(tiny_network(), loss=Recording())
    [(batch, _)] = steps_of(task, SaliencyDataModule(datasets / "DAVIS"), max_steps=1)
    assert len(seen[0]) < batch.labelled.numel()
    assert seen[0].flatten(1).any(dim=1).all()


def test_fine_tuning_on_a_folder_of_ones_own(datasets, tmp_path):
    own = tmp_path / "own"
    shutil.copytree(datasets / "DAVIS/JPEGImages/480p/bear", own / "frames")
    (own / "masks").mkdir()
    shutil.copy(datasets / "DAVIS/Annotations/480p/bear/00002.png", own / "masks")
    files, network = tree(own), tiny_gtnet()
    before = snapshot(network)
    loggers = [CSVLogger(tmp_path, "csv"), TensorBoardLogger(tmp_path, "board")]
    trainer = quiet_trainer(
        max_epochs=2, logger=loggers, callbacks=[SamplePredictions()], enable_checkpointing=True
    )
    task = SaliencyTask(network, optimization=Optimization(1e-4, frozen=["backbone"]))
    trainer.fit(task, SaliencyDataModule(own))

    assert tree(own) == files
    assert not any("backbone" in part for part in moved_parts(before, snapshot(network), depth=2))
    assert list(load_folder(tmp_path / "csv/version_0/samples")) == ["step-1.png", "step-2.png"]
    assert len(EventAccumulator(loggers[1].log_dir).Reload().Images("samples")) == 2
    model = f"--model={trainer.checkpoint_callback.best_model_path}"
    assert main(["segment", str(own / "frames"), "-o", str(tmp_path / "out"), model]) == 0
    assert len(tree(tmp_path / "out")) == 6


@pytest.mark.parametrize("build", [tiny_network, tiny_gtnet])
def test_testing_gives_the_scores_of_segment_and_score(datasets, tmp_path, capsys, build):
    davis, maps = datasets / "DAVIS", str(tmp_path / "maps")
    build().save_pretrained(weights := tmp_path / "weights")
    assert main(["segment", f"{davis}/JPEGImages/480p", "-o", maps, f"--model={weights}"]) == 0
    capsys.readouterr()
    assert main(["score", maps, str(davis), "--json"]) == 0
    scored = json.loads(capsys.readouterr().out)
    [tested] = quiet_trainer().test(SaliencyTask(build()), SaliencyDataModule(val=davis))
    assert {"test/s_measure", "test/max_f", "test/mae", "test/frames"} < tested.keys()
    assert tested == pytest.approx({key: scored[key[5:]] for key in tested}, abs=1e-3)


@pytest.mark.parametrize(("groups", "dtype"), [(8, torch.float32), (1, torch.bfloat16)])
def test_only_slow_depthwise_convolutions_leave_autocast(groups, dtype):
    conv = torch.nn.Conv2d(8, 8, 5, groups=groups)
    saved = []
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x.dtype), lambda x: x)
    with torch.autocast("cpu"), DepthwiseInFloat32(), hooks:
        assert conv(torch.rand(1, 8, 9, 9).bfloat16()).dtype == torch.bfloat16
    assert set(saved) == {dtype}
