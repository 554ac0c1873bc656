from pathlib import Path

import pytest

import vsod
from tests.helpers import tree
from vsod.cli import main

CONFIGS = Path(vsod.__file__).parent / "configs"
SMALL = [
    "--model.network.pretrained_backbone=false",
    *("--data.size=64", "--data.batch_size=2", "--data.clips_per_epoch=2"),
    *("--trainer.devices=1", "--trainer.strategy=auto", "--trainer.max_epochs=1"),
]


@pytest.fixture(autouse=True)
def _beside_the_datasets(datasets, monkeypatch):
    monkeypatch.chdir(datasets.parent)


def run(command, config, *settings):
    return main([command, "--config", str(CONFIGS / f"{config}.yaml"), *SMALL, *settings])


def error_line(capfd):
    printed = capfd.readouterr().err
    assert "Traceback" not in printed
    assert "usage" not in printed
    return printed.splitlines()[-1]


def test_the_shipped_configs_train_the_network_that_ships():
    assert run("fit", "fast-stills") == run("fit", "fast") == 0
    assert vsod.create_model("runs/fast/last.ckpt").arguments == vsod.create_model("fast").arguments


def test_a_run_is_resumed_but_never_replaced(capfd):
    checkpoint = Path("runs/fast-stills/last.ckpt")
    assert run("fit", "fast-stills") == 0
    trained = checkpoint.read_bytes()
    assert run("fit", "fast-stills") == 1
    assert "--ckpt_path" in error_line(capfd)
    resuming = f"--ckpt_path={checkpoint}", "--trainer.max_epochs=2"
    assert run("fit", "fast-stills", *resuming, "--model.network.width=16") == 1
    assert "has width=32" in error_line(capfd)
    assert checkpoint.read_bytes() == trained
    assert run("fit", "fast-stills", *resuming) == 0
    assert checkpoint.read_bytes() != trained


def test_scores_and_masks_of_the_held_out_videos(capfd):
    assert run("test", "fast", "--model.weights=fast") == 0
    assert "test/s_measure" in capfd.readouterr().out
    assert run("predict", "fast", "--model.weights=fast") == 0
    [masks] = Path("runs").rglob("masks")
    assert tree(masks / "dog") == ["00000.png", "00001.png", "00002.png", "00003.png"]


@pytest.mark.parametrize(
    ("command", "setting", "message"),
    [
        ("test", "--model.weights=null", "untrained"),
        ("test", "--model.network.temporal_stages=4", "has temporal_stages=3"),
        ("test", "--model.network.affinity=sum", "has affinity=mean"),
        ("fit", "--model.network.temporal_stages=5", "from 0 to 4"),
        ("fit", "--model.network.widht=5", "widht"),
        ("fit", "--model.output_weights={side: 1}", "no output 'side'"),
        ("fit", "--data.batch_size=0", "batch_size must be at least 1"),
        ("fit", "--data.root=nowhere", "nowhere"),
        ("fit", "--config=missing.yaml", "missing.yaml"),
        ("fit", "--trainer.accelerator=abacus", "abacus"),
    ],
)
def test_a_mistake_gives_one_line(capfd, command, setting, message):
    assert run(command, "fast", "--model.weights=fast", setting) == 1
    assert message in error_line(capfd)


def test_a_worker_names_an_unreadable_picture(datasets, capfd):
    for picture in (datasets / "DUTS-TR/DUTS-TR-Image").iterdir():
        picture.write_text("no")
    assert run("fit", "fast-stills", "--data.num_workers=1") == 1
    assert error_line(capfd).startswith("vsod: error: cannot read the picture")
