"""Scoring frames, and averaging their scores over a dataset."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from vsod.metrics.histograms import LEVELS, Histograms
from vsod.options import Measure, check_choice

# What each measure keeps for a frame. Those not listed here are the functions of ``spatial``.
_FROM_HISTOGRAMS: dict[str, dict[str, Callable[[Histograms], Tensor]]] = {
    "s": {"s_measure": Histograms.s_measure},
    "f": {
        "f_curve": Histograms.f_curve,
        "adaptive_f": Histograms.adaptive_f,
        "precision_curve": Histograms.precision_curve,
        "recall_curve": Histograms.recall_curve,
    },
    "e": {"e_curve": Histograms.e_curve},
    "mae": {"mae": Histograms.mae},
}
_CURVE = "_curve"
_DAVIS_KEYS = ("j", "f")


class Summary(NamedTuple):
    """A dataset's or a video's averages.

    Attributes:
        scores: By the keys of ``docs/scoring.md``.
        curves: ``f``, ``precision``, ``recall`` and ``e`` at 256 thresholds, highest first.
    """

    scores: dict[str, Tensor]
    curves: dict[str, Tensor]


class Scorer:
    """Keep each frame's scores as one row of numbers, which can be gathered and averaged later.

    Attributes:
        widths: The columns that each quantity takes in a row.
    """

    def __init__(self, measures: Sequence[Measure]) -> None:
        if not measures:
            raise ValueError("measures is empty: name at least one")
        chosen = [check_choice("measure", measure, Measure) for measure in measures]
        self._counted = {k: v for m in chosen for k, v in _FROM_HISTOGRAMS.get(m, {}).items()}
        self._spatial: dict[str, Callable[..., float]] = {}
        if set(chosen) - _FROM_HISTOGRAMS.keys():
            from vsod.metrics import spatial  # SciPy is slow to import.

            if "weighted_f" in chosen:
                self._spatial["weighted_f"] = spatial.weighted_f
            if "davis" in chosen:
                self._spatial |= {"j": spatial.jaccard, "f": spatial.boundary_f}
        names = *self._counted, *self._spatial
        self.widths = {name: LEVELS if name.endswith(_CURVE) else 1 for name in names}

    def rows(self, maps: Tensor, masks: Tensor) -> Tensor:
        """Score uint8 maps against Boolean masks, ``[N, H, W]``. The rows are on the CPU."""
        columns = []
        if self._counted:
            histograms = Histograms(maps, masks)
            columns += [function(histograms) for function in self._counted.values()]
        for function in self._spatial.values():
            frames = map(function, maps.cpu().numpy(), masks.cpu().numpy())
            columns.append(torch.tensor(list(frames), dtype=torch.float64))
        return torch.column_stack(columns)

    def columns(self, rows: Tensor) -> dict[str, Tensor]:
        """Take rows apart by quantity."""
        parts = rows.split(list(self.widths.values()), dim=-1)
        return {name: part.squeeze(-1) for name, part in zip(self.widths, parts, strict=True)}

    def summarize(self, videos: Sequence[Tensor], pool_frames: bool = False) -> Summary:
        """Average each video's rows, and then the videos: alike, or by their numbers of frames."""
        lengths = torch.tensor([len(rows) for rows in videos])
        weights = lengths.double() if pool_frames else torch.ones(len(videos), dtype=torch.float64)
        weights /= weights.sum()
        averages = self.columns(weights @ torch.stack([rows.mean(dim=0) for rows in videos]))
        scores: dict[str, Tensor] = {}
        curves = {}
        for name, average in averages.items():
            if name.endswith(_CURVE):
                curves[name := name.removesuffix(_CURVE)] = average
                if name in ("f", "e"):
                    scores |= {f"max_{name}": average.max(), f"mean_{name}": average.mean()}
                continue
            scores[name] = average
            if name in _DAVIS_KEYS:
                statistics = [_recall_and_decay(self.columns(rows)[name]) for rows in videos]
                scores[f"{name}_recall"], scores[f"{name}_decay"] = weights @ torch.stack(
                    statistics
                )
        counts = {"videos": torch.tensor(len(videos)), "frames": lengths.sum()}
        return Summary(scores | counts, curves)


def _recall_and_decay(scores: Tensor) -> Tensor:
    """The share of frames above one half, and the fall from the first quarter to the last."""
    first_end, last_start = ((quarter * (len(scores) - 1) + 2) // 4 for quarter in (1, 3))
    decay = scores[: first_end + 1].mean() - scores[last_start:].mean()
    return torch.stack([(scores > 0.5).double().mean(), decay])
