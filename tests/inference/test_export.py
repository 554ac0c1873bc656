import runpy
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from torch.testing import assert_close

from tests.helpers import (
    Foreign,
    gliding_frames,
    lively,
    load_folder,
    save_video,
    tiny_gtnet,
    tiny_network,
    tiny_vit,
    tree,
)
from vsod import VsodError, attach_dcfm, segment
from vsod.cli import main
from vsod.inference import export
from vsod.models import CPD, GCPANet

EXAMPLE = Path(__file__).parents[2] / "examples/onnx_masks.py"


@pytest.mark.parametrize("build", [tiny_gtnet, tiny_vit])
def test_the_guide_is_an_input_and_the_batch_is_free(build, tmp_path):
    network, path = build(), tmp_path / "network.onnx"
    assert export.export_onnx(path, network, size=(50, 70), clip_length=2) < 1e-4
    frames, guide = torch.rand(2, 5, 2, 3, 50, 70)
    inputs = {"frames": frames.numpy(), "guide": guide.numpy()}
    [logits] = onnxruntime.InferenceSession(path).run(["logits"], inputs)
    assert_close(torch.from_numpy(logits), network(frames, guide), atol=1e-3, rtol=1e-3)
    assert str(EXAMPLE.parents[1]).encode() not in path.read_bytes()


@pytest.mark.parametrize(
    "build",
    [
        lambda: CPD("test_resnet", width=8),
        lambda: GCPANet("test_resnet", width=8),
        lambda: lively(attach_dcfm(Foreign(), ["encoder"])),
    ],
    ids=["CPD", "GCPANet", "a foreign host"],
)
def test_the_other_networks_export(build, tmp_path):
    assert export.export_onnx(tmp_path / "network.onnx", build(), size=(40, 56)) < 1e-4


def test_the_example_gives_the_engines_masks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tiny_network(temporal_stages=1).save_pretrained("weights")
    assert main(command := ["export", "--model=weights", "-o", "small.onnx"]) == 0
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err
    save_video("clip.mp4", gliding_frames(8))
    monkeypatch.setattr(sys, "argv", ["example", "small.onnx", "clip.mp4", "theirs"])
    runpy.run_path(str(EXAMPLE))
    segment("clip.mp4", "ours", "weights", precision="float32", window=4)
    ours, theirs = (np.stack(list(load_folder(tmp_path / n).values())) for n in ("ours", "theirs"))
    assert np.abs(ours.astype(int) - theirs).mean() < 1


def test_a_file_that_disagrees_is_not_kept(tmp_path, monkeypatch, gtnet):
    monkeypatch.setattr(export, "_write", lambda _, __, path: path.touch())
    monkeypatch.setattr(export, "_difference", lambda *_: float("nan"))
    with pytest.raises(VsodError, match="was not saved"):
        export.export_onnx(tmp_path / "network.onnx", gtnet)
    assert tree(tmp_path) == []
