"""What `summary` asks of a kind of model. Each kind answers in a file of this name."""

from collections.abc import Sequence
from functools import cached_property, singledispatch
from typing import Any, Literal, NamedTuple

import numpy as np

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.models.kinds import import_from_each_kind
from mmmlang.values.arguments import refuse_others
from mmmlang.values.display import show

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
    group: str = ""  # blocks of one group are drawn on one scale


class Study(NamedTuple):
    """The data that a model was fitted to, as the user gave it, and how it was fitted."""

    data: Any = None
    skip: int = 0
    labels: Any = None
    states: Any = None
    fixed: Any = None
    is_cluster: bool = False  # the model is one of a mixture, and has a start of its own

    def allow(self, noun: str, *names: str) -> None:
        """Refuses the options other than these, which would be ignored."""
        given = self._asdict() | {"skip": self.skip or None}
        refuse_others(given, ("data", "is_cluster", *names), noun)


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

    def pieces(self) -> "Sequence[tuple[str, Likelihood, Ints | slice]]":
        """Parts that are estimated apart: a prefix for their names, and the sequences of each."""
        return [("", self, slice(None))]

    def counts(self, weights: Floats) -> Floats | None:
        """How often each value was used, if all are shares that are estimated by counting."""
        return None

    @cached_property
    def unsmoothed(self) -> Floats:
        """With `counts`: the values that counting alone gave."""
        return self.values

    def derived_slopes(self) -> Floats:
        """With `counts`: the slope of each derived number (rows) along each value."""
        return np.zeros((0, len(self.values)))

    is_information_exact = True  # or else its weak directions are measured again

    def information(self, weights: Floats) -> Floats | None:
        """Minus the second derivatives, if there is a quicker way than by differences."""
        return None


def names_of(alphabet: Alphabet) -> Sequence[str]:
    """The names that were chosen for the symbols, or else their values as the data has them."""
    were_made_up = alphabet.names == Alphabet(alphabet.values).names
    texts = list(map(show, alphabet.values))
    return texts if were_made_up and len(set(texts)) == len(texts) else alphabet.names


def key_names(rules: Rules, names: Sequence[str]) -> list[str]:
    """Each rule's key, as in source but without its last colon."""
    patterns = [
        ("-" if pattern.symbols else "*") * pattern.negated
        + "|".join(names[s] for s in pattern.symbols)
        for pattern in reversed(rules.patterns)
    ]
    by_code = [*names, *patterns, ""]  # negative codes index this from its end
    return [":".join(by_code[c] for c in key if c != NOTHING) for key in rules.keys.tolist()]


def values_of(blocks: Sequence[Block]) -> Floats:
    return np.concatenate([np.zeros(0), *(block.values for block in blocks)])


def with_values(blocks: Sequence[Block], values: Floats) -> list[Block]:
    pieces = np.split(values, np.cumsum([len(block.values) for block in blocks])[:-1])
    return [block._replace(values=own) for block, own in zip(blocks, pieces, strict=True)]


def prefixed(prefix: str, blocks: Sequence[Block]) -> list[Block]:
    if not prefix:
        return list(blocks)
    return [block._replace(names=[prefix + name for name in block.names]) for block in blocks]


@singledispatch
def own_likelihood(model: Any, study: Study) -> Likelihood:
    raise model.cannot("summary")


def likelihood_of(model: Any, study: Study) -> Likelihood:
    import_from_each_kind("likelihood")
    return own_likelihood(model, study)
