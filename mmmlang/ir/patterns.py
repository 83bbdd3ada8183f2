"""Patterns over sequences: keys of any length, with brackets and repeats."""

from typing import Any, NamedTuple, TypeAlias

from mmmlang.errors import Span


class Item(NamedTuple):
    """A value, or a bare word that may also be a symbol's name."""

    value: Any
    is_word: bool = False
    span: Span | None = None


class OneStep(NamedTuple):
    """Any of the items, or if negated, anything else."""

    items: tuple[Item, ...]
    negated: bool = False


class Row(NamedTuple):
    parts: tuple["Pattern", ...]


class Either(NamedTuple):
    options: tuple["Pattern", ...]


class Repeat(NamedTuple):
    part: "Pattern"
    least: int
    most: int | None


Pattern: TypeAlias = OneStep | Row | Either | Repeat

ANY_STEP = OneStep((), negated=True)
ANY_RUN = Repeat(ANY_STEP, 0, None)
