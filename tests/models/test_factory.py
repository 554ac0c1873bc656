import json
from pathlib import Path

import pytest
import safetensors.torch
import torch
from torch.testing import assert_close

from tests.helpers import TINY, tiny_network
from vsod import VsodError, create_model
from vsod.models import DCFNet
from vsod.models.factory import start_from


def test_a_saved_network_comes_back_whole(tmp_path):
    network = tiny_network()
    network.input_size, network.provenance = 96, {"data": "none"}
    network.save_pretrained(tmp_path / "any name")
    loaded = DCFNet.from_pretrained(tmp_path / "any name")
    assert loaded.describe() == network.describe()
    assert not loaded.training
    assert_close(loaded.state_dict(), network.state_dict(), atol=0, rtol=0)


def test_half_precision_keeps_tiny_variances(tmp_path):
    network = tiny_network()
    network.aspp.merge.bn.running_var.fill_(1e-9)
    network.save_pretrained(tmp_path / "half.safetensors", half=True)
    stored = safetensors.torch.load_file(tmp_path / "half.safetensors")
    assert stored["aspp.merge.conv.weight"].dtype == torch.float16
    assert (create_model(tmp_path / "half.safetensors").aspp.merge.bn.running_var > 0).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "needs a newer vsod"),
        ({"architecture": "os.system"}, "it knows CPD, DCFNet"),
        ({"arguments": {"colour": "red"}}, "describes no network"),
        ({"arguments": {"backbone": "resnet18"}}, "does not fit"),
    ],
)
def test_a_wrong_description_is_explained(network, tmp_path, change, message):
    description = json.dumps(json.loads(network.describe().to_json()) | change)
    safetensors.torch.save_file(network.state_dict(), tmp_path / "w", {"vsod": description})
    with pytest.raises(VsodError, match=message):
        create_model(tmp_path / "w")


@pytest.mark.parametrize("kept", [0, 5, 100, -100])
def test_a_truncated_file_is_explained(network, tmp_path, kept):
    path = tmp_path / "cut.safetensors"
    network.save_pretrained(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(VsodError, match="damaged"):
        create_model(path)


def test_objects_are_never_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"state_dict": {}, "extra": Touch()}, tmp_path / "object.pth")
    with pytest.raises(VsodError, match="more than plain tensors"):
        create_model(tmp_path / "object.pth")
    assert not (tmp_path / "ran").exists()


def test_unknown_names_and_foreign_weights_are_explained(tmp_path):
    with pytest.raises(VsodError, match="one of fast"):
        create_model("quick")
    torch.save(torch.nn.Linear(2, 2).state_dict(), tmp_path / "linear.pth")
    with pytest.raises(VsodError, match="no network that vsod knows"):
        create_model(tmp_path / "linear.pth")


def test_a_video_network_starts_from_a_still_one_but_not_the_reverse(network, tmp_path):
    still, video = tiny_network(temporal_stages=0), DCFNet(**TINY)
    still.save_pretrained(tmp_path / "still")
    start_from(video, tmp_path / "still")
    assert_close(video.head.state_dict(), still.head.state_dict())
    network.save_pretrained(tmp_path / "video")
    with pytest.raises(VsodError, match="has no place"):
        start_from(still, tmp_path / "video")
