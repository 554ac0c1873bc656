"""Scoring any method's folder of maps, and showing the result."""

from vsod.evaluation.scoring import Protocol, Report, score

__all__ = ["Protocol", "Report", "score"]
