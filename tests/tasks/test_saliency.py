import numpy as np
import pytest
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from torch.testing import assert_close

from tests.helpers import TINY, load_folder, tiny_network
from vsod import VsodError, create_model, segment
from vsod.data import DAVISDataModule, DUTSDataModule
from vsod.losses import HybridLoss
from vsod.metrics import SaliencyMetrics
from vsod.models import DCFNet
from vsod.tasks import Optimization, SaliencyTask
from vsod.tasks.cpu_kernels import DepthwiseInFloat32


def trainer(**options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    defaults = {"accelerator": "cpu", "enable_checkpointing": False, "num_sanity_val_steps": 0}
    return Trainer(**quiet | defaults | options)


def test_training_learns_the_boxes_and_the_checkpoint_is_a_model(datasets, tmp_path):
    network = DCFNet(**TINY, temporal_stages=1)
    optimization = Optimization(learning_rate=1e-2, warmup_steps=2)
    task = SaliencyTask(network, loss=HybridLoss(ssim=0), optimization=optimization)
    data = DUTSDataModule(datasets / "DUTS-TR", datasets / "DUTS-TE", clips_per_epoch=240)
    fitted = trainer(max_epochs=1)
    fitted.fit(task, data)
    assert fitted.callback_metrics["val/max_f"] > 0.8
    fitted.save_checkpoint(tmp_path / "last.ckpt")
    assert_close(create_model(tmp_path / "last.ckpt").state_dict(), network.state_dict())


def test_frozen_parts_and_their_statistics_do_not_move(datasets):
    network = tiny_network()
    before = {key: tensor.clone() for key, tensor in network.state_dict().items()}
    task = SaliencyTask(network, optimization=Optimization(frozen=["backbone", "temporal.0"]))
    data = DAVISDataModule(datasets / "DAVIS", batch_size=1, clips_per_epoch=1)
    trainer(max_epochs=2, num_sanity_val_steps=1, precision="bf16-mixed").fit(task, data)
    moved = {key for key, now in network.state_dict().items() if not torch.equal(now, before[key])}
    assert not any(key.startswith(("backbone.", "temporal.0.")) for key in moved)
    assert {"head.predict.2.weight", "temporal.1.merge.bn.running_mean"} <= moved


def test_the_longest_name_sets_a_parts_rate():
    network = DCFNet(**TINY)
    optimizer = Optimization(1, {"backbone.stages.0": 3, "backbone": 2}).optimizer(network)
    rates = {p: group["lr"] for group in optimizer.param_groups for p in group["params"]}
    parts = network.head, network.backbone.stages[1], network.backbone.stages[0]
    assert [{rates[p] for p in part.parameters()} for part in parts] == [{1}, {2}, {3}]
    with pytest.raises(VsodError, match="its parts are backbone, aspp"):
        Optimization(frozen=["encoder"]).frozen_parts(network)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_resumed_run_continues_with_the_same_data_and_rates(datasets, tmp_path, workers):
    def run(checkpoint=None):
        network = tiny_network(temporal_stages=1)
        network.aspp.dropout.p = 0
        data = DUTSDataModule(datasets / "DUTS-TR", clips_per_epoch=8, num_workers=workers)
        keep = ModelCheckpoint(tmp_path, "{epoch}", save_top_k=-1)
        resumed = trainer(max_epochs=3, callbacks=[keep], enable_checkpointing=True)
        resumed.fit(SaliencyTask(network), data, ckpt_path=checkpoint)
        return network.state_dict()

    assert_close(run(), run(tmp_path / "epoch=0.ckpt"))


def test_testing_scores_what_segment_writes(datasets, network, tmp_path):
    data, metrics = DAVISDataModule(datasets / "DAVIS"), SaliencyMetrics()
    segment(datasets / "DAVIS/JPEGImages/480p", tmp_path / "maps", network, device="cpu")
    for video in ("cows", "dog"):
        folders = tmp_path / "maps" / video, datasets / "DAVIS/Annotations/480p" / video
        maps, masks = (np.stack(list(load_folder(folder).values()))[1:-1] for folder in folders)
        metrics.update(maps, masks, video)
    [scores] = trainer().test(SaliencyTask(tiny_network()), data, verbose=False)
    for name in ("s_measure", "max_f", "mae", "videos"):
        assert scores[f"test/{name}"] == pytest.approx(metrics.compute()[name].item(), abs=1e-3)


@pytest.mark.parametrize(("groups", "dtype"), [(8, torch.float32), (1, torch.bfloat16)])
def test_only_slow_depthwise_convolutions_leave_autocast(groups, dtype):
    conv = torch.nn.Conv2d(8, 8, 5, groups=groups)
    saved = []
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x.dtype), lambda x: x)
    with torch.autocast("cpu"), DepthwiseInFloat32(), hooks:
        assert conv(torch.rand(1, 8, 9, 9).bfloat16()).dtype == torch.bfloat16
    assert set(saved) == {dtype}
