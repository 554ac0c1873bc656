"""Telling an incomplete video file from a short one.

FFmpeg reads both to their end without an error. Stated durations and frame counts do not settle
it, since trimming makes them wrong in files that are whole.
"""

from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer

_GIF_TAIL = 4096  # Its closing byte may be followed by padding.
_TS_PACKET_SIZES = (188, 192, 204)


def is_truncated(path: Path, container: InputContainer) -> bool:
    """Whether a file's own structure refers to bytes past its end."""
    size = path.stat().st_size
    if container.format.name.startswith("matroska"):
        with path.open("rb") as file:
            header_end = _element_end(file)
            file.seek(header_end)
            return _element_end(file) > size
    if container.format.name == "gif":
        with path.open("rb") as file:
            file.seek(max(size - _GIF_TAIL, 0))
            return not file.read().rstrip(b"\0\r\n").endswith(b";")
    if container.format.name == "mpegts":
        return all(size % packet for packet in _TS_PACKET_SIZES)
    indices = (stream.index_entries for stream in container.streams)
    return any(index[-1].pos + index[-1].size > size for index in indices if len(index))


def _element_end(file: BinaryIO) -> int:
    """Where a top-level Matroska element ends; 0 if, as in live recordings, it does not say."""
    start = file.tell()
    field = file.read(12)[4:].ljust(8, b"\xff")
    width = 9 - field[0].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(field[:width]) & unknown
    return 0 if length == unknown else start + 4 + width + length
