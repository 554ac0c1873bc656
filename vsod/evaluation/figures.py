"""Reports as pictures. This needs the ``plots`` extra."""

from collections.abc import Sequence

import numpy as np

from vsod.arrays import Pixels
from vsod.errors import VsodError
from vsod.evaluation.predictions import Prediction
from vsod.evaluation.scoring import Report, read_pair
from vsod.media.geometry import resize_pixels
from vsod.media.pictures import read_picture

try:
    from matplotlib.figure import Figure
except ImportError as error:
    raise VsodError("pictures need matplotlib: pip install 'vsod[plots]'") from error

_THUMBNAIL_SIDE = 480


def plot_curves(reports: Sequence[Report]) -> Figure:
    """Draw each method's precision against its recall, and its F against the threshold."""
    figure = Figure((10, 4.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    for report in reports:
        curves = report.curves
        left.plot(curves["recall"], curves["precision"])
        right.plot(np.linspace(1, 0, len(curves["f"])), curves["f"])
    for axes, x, y in ((left, "Recall", "Precision"), (right, "Threshold", "F-measure")):
        axes.set(xlabel=x, ylabel=y, xlim=(0, 1), ylim=(0, 1))
        axes.grid(alpha=0.3)
    for label in left.legend(left.lines, [r.method for r in reports], loc="lower left").get_texts():
        label.set_parse_math(False)
    _state_protocol(figure, reports[0])
    return figure


def contact_sheet(reports: Sequence[Report], rows: int = 8) -> Figure:
    """Show the frames on which the first method has the lowest S.

    If there are videos enough, each gives one frame at most.
    A row is the frame if the dataset has frames, its mask, and each method's map.
    """
    frames = reports[0].per_frame
    by_score = sorted(range(len(frames)), key=lambda place: frames[place][1]["s_measure"])
    if len(reports[0].per_video) >= rows:  # Neighbouring frames would all show one failure.
        worst = {frames[place][0].video.name: place for place in reversed(by_score)}
        by_score = [place for place in by_score if worst[frames[place][0].video.name] == place]
    sheet = [_cells(frames[place][0], place, reports) for place in by_score[:rows]]

    columns = max(map(len, sheet))
    figure = Figure((max(3.2 * columns, 8), 2.1 * len(sheet) + 0.4), layout="constrained")
    for cells, row in zip(sheet, figure.subplots(len(sheet), columns, squeeze=False), strict=True):
        for axes in row:
            axes.set_axis_off()
        for (title, pixels), axes in zip(cells, row, strict=False):
            scale = min(_THUMBNAIL_SIDE / max(pixels.shape[:2]), 1)
            size = tuple(max(round(side * scale), 1) for side in pixels.shape[:2])
            axes.imshow(resize_pixels(pixels, size), cmap="gray", vmin=0, vmax=255)
            axes.set_title(title, fontsize=9, parse_math=False)
    _state_protocol(figure, reports[0])
    return figure


def _cells(first: Prediction, place: int, reports: Sequence[Report]) -> list[tuple[str, Pixels]]:
    video, frame = first.video, first.video.frames[first.frame]
    name = frame.stem if video.is_still else f"{video.name}/{frame.stem}"
    cells = [(name, read_picture(frame))] if video.has_frames else []
    cells.append(("mask" if cells else name, video.read_mask(first.frame) * np.uint8(255)))
    for report in reports:
        prediction, scores = report.per_frame[place]
        cells.append((f"{report.method}: S = {scores['s_measure']:.3f}", read_pair(prediction)[0]))
    return cells


def _state_protocol(figure: Figure, report: Report) -> None:
    protocol = report.protocol.describe(report.dataset)
    figure.supxlabel(f"{report.coverage}: {protocol}", fontsize=8)
