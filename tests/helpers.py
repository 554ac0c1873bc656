"""Small networks and files for the tests."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import torch
from PIL import Image
from pytorch_lightning import Trainer

from vsod.models import DCFNet, GTNet, GuidedViT

SAMPLE_CLIP = Path(__file__).parents[1] / "examples" / "cockatoo.mp4"
TINY = {"backbone": "test_resnet", "width": 16, "input_size": 48, "output_stride": 32}
TINY_GTNET = {
    "backbone": "test_resnet",
    "width": 8,
    "input_size": 48,
    "flow_method": "dis",
    "flow_size": 48,
}
TINY_HOST = {"backbone": "test_resnet", "width": 16, "input_size": 48}
TINY_VIT = {"backbone": "test_vit", "adapted_blocks": 2, "input_size": 48, "flow_size": 48}


class Foreign(torch.nn.Module):
    """A network as other people write them: a shared ReLU, `view`, and a tuple of outputs."""

    def __init__(self):
        super().__init__()
        self.encoder, self.middle = torch.nn.Conv2d(3, 8, 3, 2, 1), torch.nn.Conv2d(8, 8, 3, 1, 1)
        self.relu, self.head = torch.nn.ReLU(inplace=True), torch.nn.Conv2d(8, 1, 1)

    def forward(self, images):
        features = self.relu(self.middle(self.relu(self.encoder(images))))
        coarse = self.head(
            features - features.view(images.size(0), -1).mean(1)[:, None, None, None]
        )
        return torch.nn.functional.interpolate(coarse, images.shape[-2:]), coarse


def lively(module):
    """Open an untrained module's gates, so that its output depends on other frames."""
    for name, parameter in module.named_parameters():
        if name.endswith("gate.bias"):
            torch.nn.init.constant_(parameter, 0.5)
        elif name.startswith("change.outputs"):
            torch.nn.init.normal_(parameter, std=0.1)
    return module


def tiny_network(**options):
    torch.manual_seed(0)
    return awakened(DCFNet(**TINY | options))


def tiny_gtnet(**options):
    torch.manual_seed(0)
    return _settled(GTNet(**TINY_GTNET | options))


def tiny_vit(**options):
    torch.manual_seed(0)
    network = GuidedViT(**TINY_VIT | options)
    for name, parameter in network.named_parameters():
        if name.endswith((".up", ".gain")):
            torch.nn.init.normal_(parameter, std=0.1)
    return _settled(network)


def awakened(network):
    return _settled(lively(network))


def _settled(network):
    """Return a network in eval mode, with BatchNorm statistics under which signals do not fade."""
    norms = [part for part in network.modules() if isinstance(part, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = None
    with torch.no_grad():
        frames = torch.rand(8, 3, 3, 48, 48) * torch.rand(8, 3, 3, 1, 1) * 1.5
        network(frames, frames.flip(0))
    # Dynamic filters are quadratic, so a tiny variance would blow other inputs up.
    for norm in norms:
        norm.running_var += 0.01
        norm.momentum = 0.1
    return network.eval()


def quiet_trainer(**options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    defaults = {"accelerator": "cpu", "enable_checkpointing": False, "num_sanity_val_steps": 0}
    return Trainer(**quiet | defaults | options)


def snapshot(network):
    return {key: tensor.clone() for key, tensor in network.state_dict().items()}


def moved_parts(before, after, depth=1):
    """Name the parts whose tensors differ between two snapshots, down to some depth."""
    moved = (key for key in before if not torch.equal(before[key], after[key]))
    return {".".join(key.split(".")[:depth]) for key in moved}


def gliding_frames(count, step=(2, 1), size=(40, 56), seed=0):
    """Frames of a smooth texture that moves `step` pixels right and down each time."""
    margin, (height, width) = 32, size
    cells = noise_frames(1, (height + 2 * margin) // 5, (width + 2 * margin) // 5, seed)[0]
    texture = np.asarray(Image.fromarray(cells).resize((width + 2 * margin, height + 2 * margin)))
    moved = [np.roll(texture, np.multiply(step, index), (1, 0)) for index in range(count)]
    return np.array([frame[margin:-margin, margin:-margin] for frame in moved])


def noise_frames(count, height=40, width=56, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, height, width, 3), np.uint8)


def save_picture(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def save_video(
    path, frames, *, times=None, audio=None, rotation=0, mirror=False, aspect=None, options=None
):
    """Write H.264, with `times` in milliseconds and a second of sound in the `audio` codec."""
    with av.open(str(path), "w", options=options) as container:
        rate = 48000 if audio == "libopus" else 44100
        sound = container.add_stream(audio, rate, layout="mono") if audio else None
        stream = container.add_stream("libx264", 10, {"crf": "10"})
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *frames[0].shape[:2], "yuv444p"
        encoder.time_base = Fraction(1, 1000)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        if aspect:
            encoder.sample_aspect_ratio = aspect
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = times[index] if times else 100 * index, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound:
            tone = (np.sin(np.arange(44100) / 16)[None] * 9000).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(tone, "s16", "mono")
            frame.sample_rate, frame.pts = 44100, 0
            container.mux(sound.encode(frame) + sound.encode(None))
    return path


def load_video(path):
    """Return a video's RGB frames and their times in seconds."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    return np.stack([f.to_ndarray(format="rgb24") for f in frames]), [f.time for f in frames]


def load_folder(folder):
    return {path.name: np.asarray(Image.open(path)) for path in sorted(folder.iterdir())}


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))
