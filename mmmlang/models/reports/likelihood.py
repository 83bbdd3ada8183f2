"""What `summary` asks of a kind of model. Each kind answers in a file of this name."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any, Literal, NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.models.kinds import import_from_each_kind

Range = Literal["real", "positive", "unit", "angle", "stay", "shares"]  # a stay is at least 1

BOUNDARY = "at boundary"
UNIDENTIFIED = "not identified"
FIXED = "fixed"


class Block(NamedTuple):
    """Named numbers with one range, in the units that the model prints."""

    names: Sequence[str]
    values: Floats
    range: Range
    rows: Ints | None = None  # shares `rows[i]:rows[i + 1]` add up to 1; by default all do
    note: str = ""  # FIXED or UNIDENTIFIED, where that is known without looking at the data


class Study(NamedTuple):
    """The data that a model was fitted to, as the user gave it, and how it was fitted."""

    data: Any = None
    skip: int = 0
    labels: Any = None
    states: Any = None
    fixed: Any = None


class Likelihood:
    """The log-likelihood of some data, as a function of a model's parameters.

    `values` is always the values of `blocks`, end to end. Without data, only `blocks` and
    `derived` are used. It is copied to the workers for a bootstrap.
    """

    blocks: Sequence[Block]

    @property
    def values(self) -> Floats:
        return values_of(self.blocks)

    def scores(self, values: Floats) -> Floats:
        """The log-likelihood of each sequence."""
        raise NotImplementedError

    def steps(self) -> Floats:
        """How many steps of each sequence are scored."""
        raise NotImplementedError

    def gradient(self, values: Floats, weights: Floats) -> Floats:
        """The slope of `weights @ scores(values)` along each value.

        Shares move only in ways that keep their sum, so an expected count over its share will do.
        """
        raise NotImplementedError

    def derived(self, values: Floats) -> Sequence[Block]:
        """What follows from the parameters, such as mean stays and long-run shares."""
        return ()

    def replicate(self, rng: np.random.Generator) -> Floats:
        """The values that are fitted to one simulated copy of the data, with states matched."""
        raise NotImplementedError

    def counts(self, weights: Floats) -> Floats | None:
        """How often each value was used, if all are shares that are estimated by counting."""
        return None

    def information(self, weights: Floats) -> Floats | None:
        """Minus the second derivatives, if there is a quicker way than by differences."""
        return None


def values_of(blocks: Sequence[Block]) -> Floats:
    return np.concatenate([np.zeros(0), *(block.values for block in blocks)])


@singledispatch
def own_likelihood(model: Any, study: Study) -> Likelihood:
    raise model.cannot("summary")


def likelihood_of(model: Any, study: Study) -> Likelihood:
    import_from_each_kind("likelihood")
    return own_likelihood(model, study)
