"""Which codec each kind of output gets."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Encoding:
    """A codec, its pixel format and its options."""

    codec: str
    pixel_format: str
    options: dict[str, str]


# With B-frames, MP4 would lose the duration of a last frame that is held.
_H264 = Encoding("libx264", "yuv420p", {"crf": "18", "preset": "veryfast", "bf": "0"})
_VP9 = Encoding(
    "libvpx-vp9",
    "yuv420p",
    {
        "crf": "24",
        "b": "0",
        "deadline": "realtime",
        "cpu-used": "7",
        "row-mt": "1",
        "lag-in-frames": "0",
    },
)
# A fixed quantiser spares the encoder its slow search for one.
_PRORES = Encoding(
    "prores_ks", "yuva444p10le", {"profile": "4444", "global_quality": "472", "flags": "+qscale"}
)

# Players want 4:2:0 colour, which H.264 cannot hold at an odd width or height.
_EVEN_AND_ODD = {
    ".mp4": (_H264, _VP9),
    ".mov": (_H264, replace(_PRORES, pixel_format="yuv444p10le")),
    ".mkv": (_H264, _VP9),
    ".webm": (_VP9, _VP9),
}
_WITH_ALPHA = {
    ".webm": replace(_VP9, pixel_format="yuva420p"),
    ".mov": _PRORES,
    ".mkv": Encoding("ffv1", "bgra", {"level": "3"}),
}


def video_suffixes(alpha: bool) -> tuple[str, ...]:
    """Return the kinds of video file that can be written, with or without transparency."""
    return tuple(_WITH_ALPHA if alpha else _EVEN_AND_ODD)


def choose_encoding(suffix: str, shape: tuple[int, ...]) -> Encoding:
    """Return the encoding for a kind of file, and grey, RGB or RGBA pixels of this shape."""
    if shape[2:] == (4,):
        return _WITH_ALPHA[suffix.lower()]
    return _EVEN_AND_ODD[suffix.lower()][shape[0] % 2 or shape[1] % 2]
