"""The table that `summary` gives."""

import math
from html import escape
from typing import Any, NamedTuple

import numpy as np

from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Floats
from mmmlang.models.comparison import criteria
from mmmlang.models.reports.bootstrap import bootstrapped
from mmmlang.models.reports.coordinates import Layout
from mmmlang.models.reports.curvature import total_score
from mmmlang.models.reports.intervals import Uncertainty, uncertainty_of
from mmmlang.models.reports.likelihood import Block, Likelihood, prefixed, values_of
from mmmlang.values.table import Table


class Method(NamedTuple):
    level: float
    replicates: int  # of the bootstrap, or 0 for errors from the curvature
    rng: np.random.Generator


class Estimates(Table):
    """A row for each parameter, and for what follows from them."""

    noun = "a summary"

    def __init__(self, columns: dict[str, Any], groups: list[str]) -> None:
        super().__init__(columns)
        self._groups = groups

    def groups(self) -> list[str]:
        """For each row, a name that it shares with the rows that belong on one scale."""
        return self._groups


class Summary(Estimates):
    """Estimates with their uncertainty, and the figures of the fit."""

    def __init__(
        self, columns: dict[str, Any], groups: list[str], figures: dict[str, Any], method: Method
    ) -> None:
        super().__init__(columns, groups)
        self._figures = figures | {"level": method.level}
        self._replicates = method.replicates

    @property
    def log_likelihood(self) -> float:
        return float(self._figures["log_likelihood"])

    @property
    def parameters(self) -> int:
        """How many are free."""
        return int(self._figures["parameters"])

    @property
    def aic(self) -> float:
        return float(self._figures["aic"])

    @property
    def bic(self) -> float:
        return float(self._figures["bic"])

    @property
    def steps(self) -> int:
        return int(self._figures["steps"])

    @property
    def level(self) -> float:
        return float(self._figures["level"])

    def to_pandas(self) -> Any:
        """A DataFrame with the same columns, and the fit's figures in `attrs`."""
        frame = super().to_pandas()
        frame.attrs.update(self._figures)
        return frame

    def _footer(self) -> list[str]:
        source = f", from {self._replicates} bootstrap fits" if self._replicates else ""
        return [
            f"log-likelihood {self.log_likelihood:.4f}, AIC {self.aic:.2f}, BIC {self.bic:.2f}",
            f"{counted(self.parameters, 'free parameter')}, {counted(self.steps, 'step')}, "
            f"{100 * self.level:g}% intervals{source}",
        ]

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(f"<p>{escape(line)}</p>" for line in self._footer())

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self._footer()])


def _all_blocks(prefix: str, likelihood: Likelihood) -> list[Block]:
    return prefixed(prefix, [*likelihood.blocks, *likelihood.derived(likelihood.values)])


def _listed(blocks: list[Block]) -> tuple[dict[str, Any], list[str]]:
    names = [name for block in blocks for name in block.names]
    groups = [block.group or block.range for block in blocks for _ in block.names]
    return {"parameter": names, "estimate": values_of(blocks)}, groups


def estimates_of(likelihood: Likelihood) -> Estimates:
    pieces = (_all_blocks(prefix, own) for prefix, own, _ in likelihood.pieces())
    return Estimates(*_listed([block for blocks in pieces for block in blocks]))


def summary_of(likelihood: Likelihood, weights: Floats, parameters: int, method: Method) -> Summary:
    steps = round(float(likelihood.steps() @ weights))
    if not steps:
        raise MmmError("there are no steps to take errors from")
    score = total_score(likelihood.scores(likelihood.values), weights)
    if score == -np.inf:
        hint = "errors come from the data that the model was fitted to"
        raise MmmError("the data is impossible under this model", hint=hint)
    listed, found = list[Block](), list[Uncertainty]()
    for prefix, own, sequences in likelihood.pieces():
        listed += (blocks := _all_blocks(prefix, own))
        asked = own, Layout(blocks), weights[sequences], method.level
        is_simulated = method.replicates > 0
        found.append(bootstrapped(*asked, *method[1:]) if is_simulated else uncertainty_of(*asked))
    columns, groups = _listed(listed)
    *numbers, notes = map(np.concatenate, zip(*found, strict=True))
    for name, own_numbers in zip(("error", "low", "high"), numbers, strict=True):
        columns[name] = [None if math.isnan(each) else each for each in own_numbers.tolist()]
    columns["note"] = notes.tolist()
    return Summary(columns, groups, criteria(score, parameters, steps) | {"steps": steps}, method)
