import signal
import subprocess
import sys
import wave
from pathlib import Path

import pytest

from tests.helpers import SAMPLE_CLIP, load_video, noise_frames, save_video, tree
from vsod.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def modules_after(*arguments):
    """Run the command in a new process, and return the modules that it imported."""
    code = (
        "import atexit, sys, vsod.cli; atexit.register(lambda: print(*sys.modules));"
        "sys.exit(vsod.cli.main())"
    )
    command = [sys.executable, "-c", code, *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert run.stderr == ""
    return set(run.stdout.splitlines()[-1].split())


def test_help_does_not_wait_for_torch():
    assert "torch" not in modules_after("segment", "--help")


def test_training_does_not_need_pyav():
    assert "av" not in modules_after("fit", "--help")


def test_the_readme_command_works_without_lightning(tmp_path):
    modules = modules_after("segment", SAMPLE_CLIP, "-o", tmp_path / "out.mp4", "--mode", "overlay")
    assert not modules & {"pytorch_lightning", "torchmetrics", "kornia"}
    (frames, times), (originals, original_times) = map(load_video, ["out.mp4", SAMPLE_CLIP])
    assert (frames.shape, times) == (originals.shape, original_times)


def write_sound(path):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))


@pytest.mark.parametrize("output", ["out.mp4", "new/masks"])
@pytest.mark.parametrize(
    ("name", "create", "message"),
    [
        ("missing.mp4", lambda path: None, "does not exist"),
        ("empty.mp4", Path.touch, "is empty"),
        ("folder", Path.mkdir, "holds no pictures or videos"),
        ("text.mp4", lambda path: path.write_text("words\n" * 999), "is not a video"),
        ("text.txt", lambda path: path.write_text("words\n" * 999), "is not a video"),
        ("text.png", lambda path: path.write_text("words\n" * 999), "cannot read the picture"),
        ("sound.wav", write_sound, "is not a video"),
    ],
)
def test_a_bad_input_gives_one_line_and_no_output(tmp_path, capfd, name, create, message, output):
    create(tmp_path / name)
    before = tree(tmp_path)
    assert main(["segment", name, "-o", output]) == 1
    printed, [line] = (text.splitlines() for text in capfd.readouterr())
    assert not printed
    assert name in line
    assert message in line
    assert tree(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "out.png"], "cannot write clip.mp4 as .png"),
        (["-o", "clip.mp4/out"], "cannot write clip.mp4/out"),
        (["-o", "out", "--model", "best"], "one of fast"),
        (["-o", "out", "--raft-weights", "raft.pth"], "leave out --raft-weights"),
        (["-o", "out", "--backbone-file", "vit.safetensors"], "leave out --backbone-file"),
        (["-o", "out", "--device", "abacus"], "not available"),
    ],
)
def test_a_bad_option_gives_one_line(tmp_path, capfd, arguments, message):
    save_video(tmp_path / "clip.mp4", noise_frames(2))
    assert main(["segment", "clip.mp4", *arguments]) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert message in line
    assert tree(tmp_path) == ["clip.mp4"]


def test_a_usage_error_gives_one_line(capfd):
    with pytest.raises(SystemExit, match="2"):
        main(["segment", "clip.mp4", "-o", "out", "--batch-size", "0"])
    assert len(capfd.readouterr().err.splitlines()) == 1


def test_being_killed_leaves_nothing(tmp_path, monkeypatch):
    save_video(tmp_path / "clip.mp4", noise_frames(2))
    monkeypatch.setattr("vsod.media.jobs.write_png", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert main(["segment", "clip.mp4", "-o", "out"]) == 130
    assert tree(tmp_path) == ["clip.mp4"]


def test_ctrl_c_says_how_far_it_got(tmp_path, monkeypatch, capfd):
    def write(path, _):
        if path.stem == "00003":
            raise KeyboardInterrupt

    monkeypatch.setattr("vsod.media.jobs.write_png", write)
    assert main(["segment", str(save_video("clip.mp4", noise_frames(9))), "-o", "masks"]) == 130
    assert capfd.readouterr().err.startswith("vsod: interrupted after 3 frames of clip")
    assert tree(tmp_path) == ["clip.mp4"]


@pytest.mark.parametrize("output", ["frames", "out.mp4", "out.webm"])
def test_a_full_disk_ends_with_one_line_and_no_output(tmp_path, capfd, output):
    resource = pytest.importorskip("resource")
    save_video("clip.mp4", noise_frames(20, 128, 128))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))  # Writes fail as on a full disk.
    try:
        status = main(["segment", "clip.mp4", "-o", output, "--mode=overlay"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    [line] = capfd.readouterr().err.splitlines()
    assert status == 1
    assert f"cannot write {output}" in line
    assert "stopped after" in line
    assert tree(tmp_path) == ["clip.mp4"]
