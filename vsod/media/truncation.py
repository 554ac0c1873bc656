"""Telling an incomplete video file from a short one.

FFmpeg reads both to their end without an error. Stated durations and frame counts do not settle
it, since trimming makes them wrong in files that are whole.
"""

from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer

_TAIL = 1 << 16  # The largest Ogg page.
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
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
        return not _tail(path).rstrip(b"\0\r\n").endswith(b";")  # Padding may follow its last byte.
    if container.format.name == "ogg":
        page = _tail(path).rpartition(b"OggS")[2].ljust(23, b"\0")
        lengths = page[23 : 23 + page[22]]
        is_last = page[1] & 4
        return not is_last or len(page) < 23 + len(lengths) + sum(lengths)
    if container.format.name == "asf":
        with path.open("rb") as file:
            properties = file.read(_TAIL).partition(_ASF_FILE_PROPERTIES)[2]
        return int.from_bytes(properties[24:32], "little") > size
    if container.format.name == "mpegts":
        return all(size % packet for packet in _TS_PACKET_SIZES)
    indices = (stream.index_entries for stream in container.streams)
    return any(index[-1].pos + index[-1].size > size for index in indices if len(index))


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL, 0))
        return file.read()


def _element_end(file: BinaryIO) -> int:
    """Where a top-level Matroska element ends; 0 if, as in live recordings, it does not say."""
    start = file.tell()
    field = file.read(12)[4:].ljust(8, b"\xff")
    width = 9 - field[0].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(field[:width]) & unknown
    return 0 if length == unknown else start + 4 + width + length
