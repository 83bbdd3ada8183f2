"""The table that `compare` gives, and how its winner is chosen."""

import math
import sys
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

from mmmlang.models.model import Weighted
from mmmlang.values.display import printable
from mmmlang.values.table import Ranking

MARGIN = 2.0  # of evidence, or odds of 7 to 1: a smaller lead is often luck


class Candidate(NamedTuple):
    title: str
    model: Weighted[Any] | None  # none if its fit was refused
    measures: Mapping[str, Any]
    refusal: str = ""


class Comparison(Ranking):
    """A ranking that names the column that decided it."""

    def __init__(self, candidates: Sequence[Candidate], by: str) -> None:
        scored = [each for each in candidates if each.model is not None]
        columns: dict[str, list[Any]] = {"model": [each.title for each in candidates]}
        for name in scored[0].measures:
            columns[name] = [each.measures.get(name) for each in candidates]
        winner = _winner(scored, by)
        super().__init__(columns, winner.model if winner else None)
        self._by = by
        self._notes = [
            f"not fitted{'' if c.model is None else ' to a fold'}: {c.title}: {c.refusal}"
            for c in candidates
            if c.refusal
        ]
        self._notes.append(_verdict(winner, scored, by))

    @property
    def by(self) -> str:
        """The column that chose `.best`."""
        return self._by

    def to_pandas(self) -> Any:
        """A DataFrame with the same columns, and the deciding one's name in `attrs["by"]`."""
        frame = super().to_pandas()
        frame.attrs["by"] = self._by
        return frame

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(f"<p>{escape(note)}</p>" for note in self._notes)

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *map(printable, self._notes)])


def criteria(log_likelihood: float, parameters: int, steps: float) -> dict[str, Any]:
    free = parameters if parameters < sys.float_info.max else math.inf
    return {
        "log_likelihood": log_likelihood,
        "parameters": parameters,
        "aic": 2.0 * free - 2 * log_likelihood,
        "bic": math.log(steps) * free - 2 * log_likelihood,
    }


def _merit(candidate: Candidate, by: str) -> float:
    """Higher is better. It is rounded, so that equal models tie and the first is taken."""
    return round(float(candidate.measures[by]), 6) * (-1 if by in ("aic", "bic") else 1)


def _winner(scored: Sequence[Candidate], by: str) -> Candidate | None:
    highest = max(_merit(each, by) for each in scored)
    if highest == -math.inf:
        return None
    least = highest - (MARGIN if by in ("evidence", "held_out") else 0.0)
    close = (each for each in scored if _merit(each, by) >= least)
    return min(close, key=lambda each: (each.measures["parameters"], -_merit(each, by)))


def _verdict(winner: Candidate | None, scored: Sequence[Candidate], by: str) -> str:
    if winner is None:
        return f"best: none, since no model has a finite {by}"
    if any(_merit(each, by) > _merit(winner, by) for each in scored):
        return f"best: {winner.title}, the simplest within {MARGIN:g} of the highest {by}"
    return f"best: {winner.title}, by {by}"
