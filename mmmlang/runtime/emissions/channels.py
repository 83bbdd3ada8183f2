"""A family for each named column."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.hidden.emissions import Emissions
from mmmlang.ir.hidden.layout import Series
from mmmlang.ir.hidden.parameters import Parameter
from mmmlang.ir.hidden.terms import UNNAMED
from mmmlang.ir.source import word_of
from mmmlang.ir.stored import stored


@stored("channels")
@dataclass(frozen=True, eq=False)
class Channels(Emissions):
    names: tuple[str, ...]
    parts: tuple[Emissions, ...]
    alphabet: Alphabet | None = None  # of all the channels of symbols, each of which has some

    @property
    def series(self) -> tuple[Series, ...]:
        return tuple(part.series[0] for part in self.parts)

    @property
    def channels(self) -> Mapping[str, Emissions]:
        return dict(zip(self.names, self.parts, strict=True))

    @property
    def symbols(self) -> Alphabet | None:
        return self.alphabet

    @property
    def settings(self) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for name, part in self.channels.items():
            for setting, value in part.settings.items():
                merged.setdefault(setting, {})[name] = value
        return merged

    def parameters(self) -> list[Parameter]:
        pairs = self.channels.items()
        return [each.in_channel(name) for name, part in pairs for each in part.parameters()]

    def with_values(self, values: Iterator[Floats]) -> Self:
        return replace(self, parts=tuple(part.with_values(values) for part in self.parts))

    def of_states(self, states: Ints) -> Self:
        return replace(self, parts=tuple(part.of_states(states) for part in self.parts))

    def texts(self, series: str = UNNAMED) -> list[str]:
        each = (
            [f"{word_of(name)}: {text}" for text in part.texts(name)]
            for name, part in self.channels.items()
        )
        return list(map(", ".join, zip(*each, strict=True)))

    def validate(self, states: int) -> None:
        distinct = len({name.casefold() for name in self.names if name})
        check.require(0 < distinct == len(self.names) == len(self.parts), "bad channel names")
        if self.alphabet is not None:
            check.check_alphabet(self.alphabet)
        for part in self.parts:
            check.require(not part.channels, "channels within a channel")
            part.validate(states)
            check.require(not part.series[0].size, "a vector in a channel")
            if (own := part.symbols) is not None:
                whole = self.alphabet or Alphabet(())
                check.require(own == some_symbols(whole, set(own.names)), "undeclared symbols")


def some_symbols(alphabet: Alphabet, names: set[str]) -> Alphabet:
    """Those with these names, in the alphabet's order."""
    kept = [at for at, name in enumerate(alphabet.names) if name in names]
    spellings = zip(itertools.count(), map(alphabet.written.get, kept))
    return Alphabet(
        tuple(alphabet.values[at] for at in kept),
        tuple(alphabet.names[at] for at in kept),
        {at: text for at, text in spellings if text},
        unknown=alphabet.unknown
        if alphabet.unknown in [alphabet.values[at] for at in kept]
        else None,
    )
