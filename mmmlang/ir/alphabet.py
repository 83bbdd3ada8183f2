"""A model's symbols: their names in source and their values in data."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Array, read_only
from mmmlang.ir.values import Value, number_in, spell


@dataclass(frozen=True, eq=False)
class Alphabet:
    values: tuple[Value, ...]
    given_names: tuple[str, ...] | None = None
    written: Mapping[int, str] = field(default_factory=dict)  # numbers such as 1.50, by symbol
    columns: tuple[str, ...] = ()  # the names of a joint value's fields, if they have any
    unknown: Value | None = None  # the one of the values that data is read as where it has no other

    def __len__(self) -> int:
        return len(self.values)

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Alphabet)
            and self.spellings == other.spellings
            and self.names == other.names
            and self.unknown == other.unknown
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.given_names or _names_resembling(self.values)

    @cached_property
    def spellings(self) -> tuple[str, ...]:
        return tuple(self.written.get(i) or spell(value) for i, value in enumerate(self.values))

    @cached_property
    def array(self) -> Array:
        return read_only(array_of(self.values))

    def fits(self, columns: tuple[str, ...]) -> bool:
        """Whether it has joint values, each with a field for every column."""
        sizes = {len(value) for value in self.values if isinstance(value, tuple)}
        return sizes == {len(columns)} == {len(set(columns))}

    def of_field(self, place: int) -> tuple["Alphabet", Array]:
        """The values of one field, and which each symbol has: -1 if it is not a joint value."""
        own = [value[place] if isinstance(value, tuple) else None for value in self.values]
        distinct = tuple(value for value in dict.fromkeys(own) if value is not None)
        numbers = {value: number for number, value in enumerate(distinct)}
        return Alphabet(distinct), np.array([numbers.get(value, -1) for value in own])

    def values_of(self, symbols: Array) -> Array:
        return symbols if self._counts_from_zero else self.array.take(symbols)

    @cached_property
    def _counts_from_zero(self) -> bool:
        return self.array.dtype == np.int64 and np.array_equal(self.array, np.arange(len(self)))

    def find(self, value: object) -> int | None:
        """The symbol that stands for `value`. A number and the text that spells it match."""
        if value in self._unique:
            return self._unique[value]
        found = self._by_number.get(number_in(value) if isinstance(value, str) else value, [])
        if value in self._shared:
            found = [i for i, own in enumerate(self.values) if own == value]
        elif len(found) > 1:
            text = value if isinstance(value, str) else repr(value)
            exact = [i for i in found if text in (self.values[i], self.spellings[i])]
            found = exact if len(exact) == 1 else found
        if len(found) > 1:
            first, second = (self.names[i] for i in found[:2])
            raise MmmError(
                f"the value {value!r} could be symbol {first!r} or symbol {second!r}",
                hint="give the two symbols different values to read data with this model",
            )
        return found[0] if found else None

    def find_all(self, values: Sequence[object]) -> tuple[Array, dict[int, MmmError | None]]:
        """Each value's symbol, or -1; and for a value that has none, its ambiguity if any."""
        codes = np.fromiter(map(self._unique.get, values, repeat(-1)), np.int32, len(values))
        faults: dict[int, MmmError | None] = {}
        for position in (codes < 0).nonzero()[0].tolist():
            try:
                if (symbol := self.find(values[position])) is not None:
                    codes[position] = symbol
                elif values[position] is None:
                    continue
                elif self.unknown is not None:
                    codes[position] = self._unique[self.unknown]
                else:
                    faults[position] = None
            except MmmError as ambiguity:
                faults[position] = ambiguity
        return codes, faults

    @cached_property
    def _shared(self) -> set[object]:
        if len(set(self.values)) == len(self):
            return set()
        return {value for value, count in Counter(self.values).items() if count > 1}

    @cached_property
    def _unique(self) -> dict[object, int]:
        symbols: dict[object, int] = dict(zip(self.values, range(len(self)), strict=True))
        for value in self._shared:
            del symbols[value]
        return symbols

    @cached_property
    def _by_number(self) -> dict[object, list[int]]:
        symbols: dict[object, list[int]] = {}
        for symbol, value in enumerate(self.values):
            number = number_in(value) if isinstance(value, str) else value
            if number is not None:
                symbols.setdefault(number, []).append(symbol)
        return symbols


def array_of(values: Sequence[Value]) -> Array:
    """The values, as numbers where an array of numbers can hold them all exactly."""
    kinds = set(map(type, values))
    if kinds <= {int, float} or kinds == {bool}:
        numbers = np.array(values)
        if numbers.tolist() == list(values):
            return numbers
    return np.fromiter(values, object, len(values))


_MARKS = {
    " ": "space", ".": "dot", ",": "comma", "-": "dash", "'": "apostrophe", '"': "quote",
    "!": "bang", "?": "question", ":": "colon", ";": "semicolon", "\n": "newline", "\t": "tab",
    "$": "dollar", "#": "hash", "/": "slash", "*": "star", "+": "plus", "": "empty",
}  # fmt: skip
_LONGEST_NAME = 24


def _names_resembling(values: tuple[Value, ...]) -> tuple[str, ...]:
    stems = [_stem(value) for value in values]
    names = [""] * len(values)
    taken: dict[str, int] = {}
    # A value that is already a lower-case name has the first claim to it.
    for position in sorted(range(len(values)), key=lambda i: stems[i].casefold() != values[i]):
        name = stem = stems[position]
        while name.casefold() in taken:
            taken[stem.casefold()] += 1
            name = f"{stem}_{taken[stem.casefold()]}"
        taken[name.casefold()] = 1
        names[position] = name
    return tuple(names)


def _stem(value: Value) -> str:
    text = "_".join(map(_stem, value)) if isinstance(value, tuple) else str(value)
    if not text.isalnum():
        text = re.sub(r"(?<=\w)#", "s", re.sub(r"^-(?=\d)", "m", _MARKS.get(text, text)))
        text = re.sub(r"\W+", "_", text).strip("_")
    return text[:_LONGEST_NAME] or "symbol"
