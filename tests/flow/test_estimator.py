import hashlib
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torchvision.models.optical_flow import Raft_Large_Weights, raft_large

from tests.helpers import gliding_frames, save_picture
from vsod import VsodError
from vsod.flow import FlowCache, FlowEstimator, FlowSettings
from vsod.flow.methods import Dis, Raft

DIS, RAFT = FlowSettings("dis", 64), FlowSettings("raft", 128)


@pytest.fixture
def solved(monkeypatch):
    """The pairs that DIS is run on."""
    pairs, solve = [], Dis.__call__
    monkeypatch.setattr(Dis, "__call__", lambda *a: pairs.append(a) or solve(*a))
    return pairs


@pytest.fixture(scope="module")
def raft_file(tmp_path_factory):
    torch.save(raft_large().state_dict(), path := tmp_path_factory.mktemp("raft") / "raft.pth")
    return path


@pytest.mark.parametrize("length", [0, 1, 2, 4])
def test_every_frame_gets_flow_that_points_forward(length):
    flows = list(FlowEstimator(DIS).stream(gliding_frames(length, step=(2, -1), size=(64, 128))))
    assert len(flows) == length
    for flow in flows:
        assert np.median(flow, (0, 1)) == pytest.approx([1, -1] if length > 1 else [0, 0], abs=0.1)


def test_flow_lies_on_its_own_frames_grid():
    frames = np.stack([gliding_frames(1, size=(128, 128))[0]] * 3)
    patch = gliding_frames(1, size=(48, 48), seed=1)[0]
    for index, frame in enumerate(frames):
        frame[40:88, 30 + 6 * index : 78 + 6 * index] = patch
    for index, flow in enumerate(FlowEstimator(FlowSettings("dis", 128)).stream(frames)):
        assert np.nonzero(flow[..., 0] > 3)[1].mean() == pytest.approx(53.5 + 6 * index, abs=2.9)


def test_files_give_what_a_stream_does(tmp_path):
    frames = gliding_frames(3)
    files = [save_picture(tmp_path / f"{n}.png", frame) for n, frame in enumerate(frames)]
    estimator = pickle.loads(pickle.dumps(FlowEstimator(DIS)))
    for index, flow in enumerate(estimator.stream(frames)):
        assert np.array_equal(estimator.of_file(files, index), flow)


def test_the_cache_notices_frames_and_settings(tmp_path, solved):
    def flows(settings, frames):
        solved.clear()
        return np.stack(list(FlowEstimator(settings, FlowCache(tmp_path)).stream(frames)))

    frames = gliding_frames(4)
    first = flows(DIS, frames)
    assert np.array_equal(flows(DIS, frames), first)
    assert not solved
    flows(DIS, [*frames[:3], frames[3] // 2])
    assert len(solved) == 1
    flows(FlowSettings("dis", 72), frames)
    assert len(solved) == 4


def test_the_cache_survives_a_kill_and_a_cut_entry(tmp_path, monkeypatch):
    def die(path, _):
        path.write_bytes(b"\x93NUMPY")
        raise KeyboardInterrupt

    estimator, frames = FlowEstimator(DIS, FlowCache(tmp_path)), gliding_frames(2)
    with monkeypatch.context() as patch:
        patch.setattr(np, "save", die)
        with pytest.raises(KeyboardInterrupt):
            next(estimator.stream(frames))
    assert not list(tmp_path.rglob("*.npy"))
    flow = next(estimator.stream(frames))
    [entry] = tmp_path.rglob("*.npy")
    for kept in (0, 50, 500):
        entry.write_bytes(entry.read_bytes()[:kept])
        assert np.array_equal(next(estimator.stream(frames)), flow)


def test_writers_race_safely(tmp_path):
    flow = np.arange(20_000, dtype=np.float32).reshape(100, 100, 2) % 99

    def fetch(number):
        return FlowCache(tmp_path).fetch([bytes([number // 8])], lambda: flow)

    with ThreadPoolExecutor(8) as pool:
        assert all(np.array_equal(found, flow) for found in pool.map(fetch, range(80)))
    assert len(list(tmp_path.rglob("*.npy"))) == 10


def test_an_unusable_cache_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(VsodError, match="cannot write to the flow cache"):
        next(FlowEstimator(DIS, FlowCache(tmp_path / "file")).stream(gliding_frames(2)))


def test_raft_from_a_file_or_the_hub_is_torchvisions(raft_file, monkeypatch):
    frames, state = gliding_frames(2, size=(128, 128)), torch.load(raft_file)
    network = raft_large().eval()
    network.load_state_dict(state)
    with torch.no_grad():
        expected = network(*(torch.tensor(frames).permute(0, 3, 1, 2) / 255 * 2 - 1).split(1))[-1]
    monkeypatch.setattr(Raft_Large_Weights, "get_state_dict", lambda *_, **__: state)
    for weights in (raft_file, None):
        flow = next(FlowEstimator(RAFT, raft_weights=weights).stream(frames))
        assert np.allclose(flow, expected[0].permute(1, 2, 0), atol=0.01, rtol=0.001)


def test_rafts_cache_entries_go_by_its_weights(raft_file):
    assert hashlib.sha256(raft_file.read_bytes()).hexdigest()[:8] in Raft(raft_file, "cpu").identity
    assert Raft_Large_Weights.C_T_SKHT_V2.url.endswith(f"-{Raft(None, 'cpu').identity[-8:]}.pth")


def test_without_rafts_weights_the_error_says_what_to_do(monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(Raft_Large_Weights, "get_state_dict", offline)
    with pytest.raises(VsodError, match="--raft-weights"):
        next(FlowEstimator(RAFT).stream(gliding_frames(2)))


def test_a_size_that_raft_cannot_take_is_refused():
    with pytest.raises(ValueError, match="multiple of 8 from 128"):
        FlowSettings("raft", 64)
