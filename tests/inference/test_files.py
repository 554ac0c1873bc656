import threading

import numpy as np
import pytest
import torch

from tests.helpers import load_folder, load_video, noise_frames, save_picture, save_video, tree
from vsod import Segmenter, VsodError, segment


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clip(tmp_path):
    return save_video(tmp_path / "clip.mp4", noise_frames(11))


def test_a_video_becomes_numbered_masks(network, clip, tmp_path):
    calls, threads = [], torch.get_num_threads()
    options = {"precision": "float32", "progress": lambda *call: calls.append(call)}
    assert segment(clip, "new/masks", network, **options).frames == 11
    written = load_folder(tmp_path / "new/masks")
    expected = list(Segmenter(network, precision="float32").stream(load_video(clip)[0]))
    assert list(written) == [f"{index:05}.png" for index in range(11)]
    assert np.abs(np.array(list(written.values()), int) - expected).max() <= 1
    assert calls == [("clip", done, 11) for done in range(1, 12)]
    assert torch.get_num_threads() == threads


def test_frames_keep_their_names_and_sizes(network, tmp_path):
    save_picture(tmp_path / "in/é 10.BMP", noise_frames(1, 30, 21)[0])
    save_picture(tmp_path / "in/é 9.jpg", noise_frames(1, 17, 50)[0])
    segment("in", "out", network, "overlay")
    shapes = {name: pixels.shape for name, pixels in load_folder(tmp_path / "out").items()}
    assert shapes == {"é 10.png": (30, 21, 3), "é 9.png": (17, 50, 3)}


def test_a_picture_becomes_a_picture(network, tmp_path):
    segment(save_picture(tmp_path / "photo.jpg", noise_frames(1)[0]), "out/mask.png", network)
    assert load_folder(tmp_path / "out")["mask.png"].shape == (40, 56)


def test_in_a_folder_of_videos_one_bad_file_spares_the_rest(network, tmp_path):
    save_picture(tmp_path / "in/b/f.png", noise_frames(1)[0])
    save_video(tmp_path / "in/c.MKV", noise_frames(2))
    (tmp_path / "in/a.mp4").write_text("no")
    with pytest.raises(VsodError, match=r"1 of 3 videos failed: in/a\.mp4 is not a video"):
        segment("in", "out", network)
    assert tree(tmp_path / "out") == ["b", "b/f.png", "c", "c/00000.png", "c/00001.png"]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a.png", "a.jpg"], "2 inputs named 'a'"), (["cover.jpg", "a/1.png"], "both pictures")],
)
def test_an_ambiguous_folder_is_refused(network, tmp_path, names, message):
    for name in names:
        save_picture(tmp_path / "in" / name, noise_frames(1)[0])
    with pytest.raises(VsodError, match=message):
        segment("in", "out", network)


@pytest.mark.parametrize("existing", ["out.mp4", "out/00003.png"])
def test_an_output_is_replaced_only_on_request(network, clip, tmp_path, existing):
    path, output = tmp_path / existing, existing.split("/")[0]
    path.parent.mkdir(exist_ok=True)
    path.write_text("precious")
    with pytest.raises(VsodError, match="--overwrite"):
        segment(clip, output, network)
    assert path.read_text() == "precious"
    segment(clip, output, network, overwrite=True)
    assert path.read_bytes() != b"precious"


def test_overwriting_drops_an_old_tail_and_nothing_else(network, clip, tmp_path):
    segment(clip, "out", network)
    for name in ("notes.txt", "20240101.png"):
        (tmp_path / "out" / name).touch()
    segment(save_video(tmp_path / "short.mp4", noise_frames(1)), "out", network, overwrite=True)
    assert tree(tmp_path / "out") == ["00000.png", "20240101.png", "notes.txt"]


@pytest.mark.parametrize(
    ("source", "output"),
    [("clip.mp4", "clip.mp4"), ("clip.mp4", "link.mp4"), ("in", "in/../in"), ("in/a.png", "in")],
)
def test_the_input_is_never_the_output(network, clip, tmp_path, source, output):
    (tmp_path / "link.mp4").symlink_to(clip)
    save_picture(tmp_path / "in/a.png", noise_frames(1)[0])
    with pytest.raises(VsodError, match="would replace the input"):
        segment(source, output, network, overwrite=True)


@pytest.mark.parametrize("output", ["out.mp4", "new/masks"])
def test_an_interruption_leaves_no_files_and_no_threads(network, tmp_path, output):
    def interrupt(video, done, total):
        if done == 3:
            raise KeyboardInterrupt

    save_video(tmp_path / "long.mp4", noise_frames(100))
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        segment("long.mp4", output, network, progress=interrupt)
    assert tree(tmp_path) == ["long.mp4"]
    assert threading.active_count() == threads


def test_a_private_output_stays_private(network, clip, tmp_path):
    (tmp_path / "out.mp4").touch(mode=0o600)
    segment(clip, "out.mp4", network, overwrite=True)
    assert (tmp_path / "out.mp4").stat().st_mode & 0o777 == 0o600


def test_a_trailing_slash_means_a_folder(network, clip, tmp_path):
    segment(clip, "masks_0.5/", network)
    assert len(tree(tmp_path / "masks_0.5")) == 11
