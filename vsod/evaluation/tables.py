"""Reports as text: a table for the terminal, JSON, CSV and LaTeX."""

import csv
import io
import json
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from vsod.evaluation.scoring import Report

HEADINGS = {
    "s_measure": "S",
    "max_f": "Max F",
    "mean_f": "Mean F",
    "adaptive_f": "Adaptive F",
    "weighted_f": "Weighted F",
    "max_e": "Max E",
    "mae": "MAE",
    "j": "J",
    "f": "Boundary F",
    "flicker": "Flicker",
}
_LOWER_IS_BETTER = ("mae", "flicker")
_LATEX_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"\n": " ", "\r": " "}
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_table(reports: Sequence[Report], per_video: bool = False) -> str:
    """Return a plain table, with the protocol under it."""
    keys, names = _shown(reports), ["Method", "Video"][: 1 + per_video]
    numbers = (Column(HEADINGS[key], justify="right") for key in keys)
    table = Table(*names, *numbers, box=box.MARKDOWN)
    for labels, scores in _rows(reports, per_video):
        table.add_row(*map(Text, labels), *(_rounded(key, scores) for key in keys))
    # Wide enough that rich never shortens a number.
    Console(file=(text := io.StringIO()), width=10_000, color_system=None).print(table)
    return "\n".join([text.getvalue().strip(), "", *_notes(reports[0])])


def as_json(reports: Sequence[Report], per_video: bool = False) -> str:
    """Return one method's object, or a list of several. Each always has its videos' scores."""
    objects = [report.to_json() for report in reports]
    return json.dumps(objects if len(objects) > 1 else objects[0], indent=2)


def as_csv(reports: Sequence[Report], per_video: bool = False) -> str:
    """Return every score in full precision, with the protocol on each row."""
    first = reports[0]
    about = first.dataset.split, first.protocol.describe(first.dataset), "; ".join(first.skipped)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    names = ["method", "video"][: 1 + per_video]
    writer.writerow([*names, *first.scores, "split", "protocol", "skipped"])
    for labels, scores in _rows(reports, per_video):
        writer.writerow([*map(_inert, labels), *scores.values(), *map(_inert, about)])
    return text.getvalue().rstrip("\n")


def as_latex(reports: Sequence[Report], per_video: bool = False) -> str:
    """Return a ``tabular``, with the best method in bold and the protocol in comments."""
    keys, names = _shown(reports), ["Method", "Video"][: 1 + per_video]
    best = {
        key: (min if key in _LOWER_IS_BETTER else max)(r.scores[key] for r in reports)
        for key in keys
    }
    headings = [
        HEADINGS[key] + (r" $\downarrow$" if key in _LOWER_IS_BETTER else "") for key in keys
    ]
    lines = [f"% {' '.join(note.split())}" for note in _notes(reports[0])]
    lines += [rf"\begin{{tabular}}{{{'l' * len(names)}{'r' * len(keys)}}}", r"\hline"]
    lines += [" & ".join(names + headings) + r" \\", r"\hline"]
    for labels, scores in _rows(reports, per_video):
        is_rival = len(reports) > 1 and any(scores is report.scores for report in reports)
        cells = [label.translate(_LATEX_ESCAPES) for label in labels]
        for key in keys:
            cell = _rounded(key, scores)
            cells.append(
                rf"\textbf{{{cell}}}" if is_rival and cell == _rounded(key, best) else cell
            )
        lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}"])


def _rounded(key: str, scores: dict[str, float]) -> str:
    return f"{scores[key]:.{4 if key == 'flicker' else 3}f}"


def _shown(reports: Sequence[Report]) -> list[str]:
    return [key for key in HEADINGS if key in reports[0].scores]


def _rows(
    reports: Sequence[Report], per_video: bool
) -> Iterator[tuple[list[str], dict[str, float]]]:
    for video in reports[0].per_video if per_video else ():
        yield from (([report.method, video], report.per_video[video]) for report in reports)
    yield from (([report.method, "(all)"][: 1 + per_video], report.scores) for report in reports)


def _notes(report: Report) -> list[str]:
    notes = [
        f"Dataset: {report.dataset}",
        f"Scored: {report.coverage}",
        f"Protocol: {report.protocol.describe(report.dataset)}",
    ]
    if report.skipped:
        notes.append(f"Too few labels to score: {', '.join(report.skipped)}")
    return notes


def _inert(text: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
