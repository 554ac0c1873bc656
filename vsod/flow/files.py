"""Flow on disk: Middlebury ``.flo`` files and coloured pictures."""

import struct
from pathlib import Path

import numpy as np

from vsod.arrays import Field
from vsod.errors import VsodError
from vsod.flow.colors import colors_to_flow, flow_to_colors
from vsod.media.pictures import FLO_SUFFIX, read_picture, write_png

# OpenCV's reader would allocate whatever a damaged header asks for.
_HEADER = struct.Struct("<4sii")
_MAGIC = b"PIEH"
# A picture has no scale, so its strongest colour stands for this share of the frame's side.
_PICTURED_MOTION = 1 / 30
_UNKNOWN_ABOVE = 1e9


def read_flow(path: str | Path) -> Field:
    """Read a ``.flo`` file or a flow picture. Vectors marked as unknown become zero."""
    path = Path(path)
    if path.suffix.lower() != FLO_SUFFIX:
        flow = colors_to_flow(read_picture(path))
        return flow * np.float32(_PICTURED_MOTION * max(flow.shape))
    content = path.read_bytes().ljust(_HEADER.size)
    magic, width, height = _HEADER.unpack_from(content)
    if magic != _MAGIC or min(width, height) < 1 or len(content) != 12 + 8 * width * height:
        raise VsodError(f"{path} is not a whole .flo file: write it again")
    flow = np.frombuffer(content, "<f4", offset=_HEADER.size).reshape(height, width, 2)
    return np.where((abs(flow) <= _UNKNOWN_ABOVE).all(axis=2, keepdims=True), flow, 0)


def write_flow(path: str | Path, flow: Field) -> None:
    """Write a ``.flo`` file or, under any other suffix, a coloured PNG."""
    path = Path(path)
    if path.suffix.lower() == FLO_SUFFIX:
        height, width, _ = flow.shape
        path.write_bytes(_HEADER.pack(_MAGIC, width, height) + flow.astype("<f4").tobytes())
    else:
        write_png(path, flow_to_colors(flow))
