"""Masks from an exported network, with onnxruntime and no PyTorch.

vsod export --model fast -o fast.onnx
python examples/onnx_masks.py fast.onnx examples/cockatoo.mp4 masks
"""

import sys
from itertools import islice
from pathlib import Path

import av
import numpy as np
import onnxruntime
from PIL import Image

model, video, output = sys.argv[1:]
runtime = onnxruntime.InferenceSession(model)
_, clip_length, _, height, width = runtime.get_inputs()[0].shape
Path(output).mkdir()

with av.open(video) as container:
    pictures, done = (frame.to_image() for frame in container.decode(video=0)), 0
    while clip := list(islice(pictures, clip_length)):
        padded = clip + clip[-1:] * (clip_length - len(clip))
        frames = np.stack([p.resize((width, height), Image.Resampling.BILINEAR) for p in padded])
        frames = frames.transpose(0, 3, 1, 2)[None].astype(np.float32) / 255
        [logits] = runtime.run(None, {"frames": frames})
        for picture, small in zip(clip, logits[0, :, 0], strict=False):
            large = Image.fromarray(small).resize(picture.size, Image.Resampling.BILINEAR)
            mask = 255 * (1 + np.tanh(np.asarray(large) / 2)) / 2  # The sigmoid.
            Image.fromarray(mask.round().astype(np.uint8)).save(Path(output, f"{done:05}.png"))
            done += 1
