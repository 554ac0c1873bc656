import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import (
    gliding_frames,
    load_folder,
    save_video,
    tiny_network,
    tree,
)
from vsod import VsodError, segment
from vsod.cli import main
from vsod.inference import export

EXAMPLE = Path(__file__).parents[2] / "examples/onnx_masks.py"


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
