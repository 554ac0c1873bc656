import shutil
from pathlib import Path

import pytest
import torch
import yaml

import vsod
from tests.helpers import moved_parts, snapshot, tree
from vsod.cli import main
from vsod.configs import CONFIGS
from vsod.models.weights_file import read_weights
from vsod.zoo import ZOO


@pytest.fixture(autouse=True)
def _beside_the_datasets(datasets, monkeypatch):
    monkeypatch.chdir(datasets.parent)


def run(command, name, *settings):
    """Run a shipped config with one step in each phase, on small pictures and with no download."""
    config = yaml.safe_load(CONFIGS[name].read_text())
    arguments = config["model"]["network"]["init_args"]
    arguments["pretrained_backbone"] = False
    if name not in vsod.list_models() and not name.startswith("accurate"):
        arguments |= {"backbone": "test_resnet", "width": 16, "input_size": 64}
    if name == "gtnet-paper":
        arguments["flow_method"] = "dis"
    small = {"size": 64, "batch_size": 2, "clips_per_epoch": 2}
    for phase in config["model"]["phases"]:
        phase |= {"epochs": 1, "data": phase.get("data", {}) | small}
    config["data"]["num_workers"] = 0
    config["trainer"] |= {"accelerator": "cpu", "devices": 1, "strategy": "auto"}
    Path("small.yaml").write_text(yaml.safe_dump(config))
    return main([command, "--config=small.yaml", *settings])


def error_line(capfd):
    printed = capfd.readouterr().err
    assert "Traceback" not in printed
    assert "usage" not in printed
    return printed.splitlines()[-1]


@pytest.mark.parametrize("name", [name for name in CONFIGS if name != "fine-tune"])
def test_every_shipped_config_runs_all_its_phases(name, datasets):
    for other in ("DAVSOD", "VOS"):
        shutil.copytree(datasets / "DAVIS", datasets / other)
    for other in ("NJU2K_TRAIN", "NLPR_TRAIN"):
        for source, folder in [("Image", "RGB"), ("Mask", "GT"), ("Mask", "depth")]:
            shutil.copytree(datasets / f"DUTS-TR/DUTS-TR-{source}", datasets / other / folder)
    assert run("fit", name) == 0
    checkpoint = f"runs/{name}/last.ckpt"
    phases = yaml.safe_load(Path("small.yaml").read_text())["model"]["phases"]
    assert torch.load(checkpoint)["global_step"] == len(phases)
    if name in vsod.list_models():
        (trained, _), (shipped, _) = map(read_weights, (Path(checkpoint), ZOO[name]))
        assert (trained.arguments, trained.input_size) == (shipped.arguments, shipped.input_size)


@pytest.mark.parametrize("words", [["--config", "gtnet"], ["--config=gtnet"], ["-c", "gtnet"]])
def test_a_config_goes_by_its_name_unless_a_file_has_that_name(words, capfd):
    def printed():
        with pytest.raises(SystemExit, match="0"):
            main(["fit", *words, "--print_config"])
        return capfd.readouterr().out

    assert "vsod.models.GTNet" in printed()
    assert main(["configs", "dcfnet"]) == 0
    Path("gtnet").write_text(capfd.readouterr().out)
    assert "vsod.models.DCFNet" in printed()


def test_the_fine_tuning_config_runs_as_it_ships(datasets, recwarn):
    shutil.copytree(datasets / "DUTS-TR", "my_data")
    assert main(["fit", "--config=fine-tune", "--trainer.max_steps=1", "--data.batch_size=1"]) == 0
    tuned, start = (vsod.create_model(source) for source in ("runs/fine-tune/last.ckpt", "fast"))
    assert (tuned.arguments, tuned.input_size) == (start.arguments, start.input_size)
    assert moved_parts(snapshot(start), snapshot(tuned)) & {"head", "backbone"} == {"head"}
    assert not any("Total length" in str(warning.message) for warning in recwarn)


def test_null_turns_validation_off(capfd):
    with pytest.raises(SystemExit, match="0"):
        main(["fit", "--config=fast", "--data.val", "null", "--print_config"])
    assert yaml.safe_load(capfd.readouterr().out)["data"]["val"] is None


def test_the_help_names_the_networks_and_not_every_module(capfd):
    with pytest.raises(SystemExit, match="0"):
        main(["fit", "--help"])
    printed = capfd.readouterr().out
    assert "GTNet" in printed
    assert "Conv2d" not in printed


def test_each_config_is_listed_with_a_whole_sentence(capfd):
    assert main(["configs"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == list(CONFIGS)
    assert all(line.endswith(".") and len(line) <= 100 for line in lines)


def test_a_run_is_resumed_but_never_replaced(capfd):
    checkpoint = Path("runs/fast/last.ckpt")
    assert run("fit", "fast", "--trainer.max_epochs=1") == 0
    trained = checkpoint.read_bytes()
    assert run("fit", "fast") == 1
    assert "--ckpt_path" in error_line(capfd)
    assert run("fit", "fast", f"--ckpt_path={checkpoint}", "--model.network.width=16") == 1
    assert "has width=32" in error_line(capfd)
    assert checkpoint.read_bytes() == trained
    assert run("fit", "fast", f"--ckpt_path={checkpoint}") == 0
    assert vsod.create_model(checkpoint).past_frames == 3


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
        ("test", "--model.network.temporal_stages=4", "has temporal_stages=2"),
        ("test", "--model.network.affinity=sum", "has affinity=mean"),
        ("fit", "--model.network.temporal_stages=5", "from 0 to 4"),
        ("fit", "--model.network.widht=5", "widht"),
        ("fit", "--model.output_weights={side: 1}", "no output 'side'"),
        ("fit", "--data.batch_size=0", "batch_size must be at least 1"),
        ("fit", "--data.train.davis=nowhere", "nowhere"),
        ("fit", "--config=missing.yaml", "missing.yaml"),
        ("fit", "--config=fast.yaml", "a name that 'vsod configs' lists"),
        ("fit", "--trainer.accelerator=abacus", "abacus"),
    ],
)
def test_a_mistake_gives_one_line(capfd, command, setting, message):
    assert run(command, "fast", "--model.weights=fast", setting) == 1
    assert message in error_line(capfd)


def test_a_worker_names_an_unreadable_picture(datasets, capfd):
    for picture in (datasets / "DUTS-TR/DUTS-TR-Image").iterdir():
        picture.write_text("no")
    assert run("fit", "fast", "--data.num_workers=1") == 1
    assert error_line(capfd).startswith("vsod: error: cannot read the picture")
