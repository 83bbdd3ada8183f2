"""What a constraint's values and names mean for one model.

A letter is one of the distinct things that a step can show: a symbol, or one for each part.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmmlang.data.named_columns import in_column_order
from mmmlang.data.parts import part_tokens
from mmmlang.data.pins import part_number
from mmmlang.data.symbols import Tokens, tokens_of, unknown_value, wanted_symbols
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Flags, Ints, flags_of, numbered
from mmmlang.ir.patterns import Item
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.display import literal
from mmmlang.values.table import Groups

_DURATIONS = ("duration", "durations", "beats", "length")


class SymbolLetters:
    """Letters as the symbols of one alphabet: a model's, a part's or a field's."""

    def __init__(
        self, alphabet: Alphabet, symbols: Ints, end: int = NOTHING, column: str | None = None
    ) -> None:
        self._alphabet, self._symbols, self._end, self._column = alphabet, symbols, end, column

    def field(self, name: str) -> "SymbolLetters":
        if not (columns := self._alphabet.columns):
            hint = "fit the model to steps(table), whose columns name the fields"
            raise MmmError(
                f"where names {name!r}, but the model's values have no fields", hint=hint
            )
        place = part_number(name, columns, "where", "field")
        own, symbols = self._alphabet.of_field(place)
        return SymbolLetters(own, symbols[self._symbols], NOTHING, columns[place])

    def flags(self, item: Item) -> Flags:
        try:
            flags = self._named(item.value) if item.is_word else None
            flags = wanted_symbols([item.value], self._alphabet) if flags is None else flags
        except MmmError as error:
            raise self._explained(error, item) from None
        if self._end != NOTHING and flags[self._end]:
            hint = 'leave it out; matches("...:a") ends on a, and matches("*{8}") has 8 values'
            message = f"{literal(item.value)} is the end symbol, which a sample never holds"
            raise MmmError(message, item.span, hint)
        return np.append(flags, False)[self._symbols]

    def _named(self, word: str) -> Flags | None:
        """A name as it is written, else a value, and else a name in another letter case."""
        names = self._alphabet.names
        if word in names:
            return flags_of([names.index(word)], len(names))
        if word in self._alphabet.values:
            return None
        flags = np.array([name.casefold() == word.casefold() for name in names])
        return flags if flags.any() else None

    def _explained(self, error: MmmError, item: Item) -> MmmError:
        alphabet, hint = self._alphabet, error.hint
        for place, column in enumerate(alphabet.columns):
            if item.value in alphabet.of_field(place)[0].values:
                hint = f"name its field: where={{{column}: ...}}"
        if item.is_word and len(item.value) > 1 and set(item.value) <= set(alphabet.values):
            hint = f"join steps with a colon: {':'.join(item.value)}"
        where = f", in field {self._column!r}" if self._column else ""
        return MmmError(error.message + where, item.span, hint)

    def codes(self, data: Any) -> tuple[Sequences, Ints]:
        """Symbols that share a value have one code."""
        if self._column and _has_names(data):
            tokens = part_tokens(data, [self._column], "the corpus").parts[self._column]
        else:
            tokens = tokens_of(data, "the corpus", self._alphabet.columns)
        corpus, codes = _coded(tokens, self._alphabet)
        return corpus, codes[self._symbols]

    def durations(self) -> tuple[list[Any], Ints]:
        """A joint value's is its field of that name, or without names, its second."""
        values, columns = list(self._alphabet.values), self._alphabet.columns
        if self._end != NOTHING:
            values[self._end] = values[self._end - 1]  # any will do, since it is never a step
        place = _duration_among(columns) if columns else 1
        own = (v[place] if isinstance(v, tuple) and len(v) > place else v for v in values)
        distinct, which = numbered(own, len(values))
        return distinct, which[self._symbols]


def _has_names(data: Any) -> bool:
    return isinstance(data, Groups) or bool(in_column_order(data, (), "the corpus")[1])


def _duration_among(names: Sequence[str]) -> int:
    for place, name in enumerate(names):
        if name.casefold() in _DURATIONS:
            return place
    hint = f"say which has them, as in where={{{names[-1]}: fills(...)}}"
    raise MmmError(f"fills() finds no durations among {', '.join(names)}", hint=hint)


def _coded(tokens: Tokens, alphabet: Alphabet) -> tuple[Sequences, Ints]:
    distinct, codes = numbered(alphabet.values, len(alphabet))
    found = Alphabet(tuple(distinct)).find_all(tokens.values)[0]
    steps = found[tokens.data.steps]
    if len(steps) and steps.max() < 0:
        first = tokens.values[tokens.data.steps[0]]
        hint = unknown_value(first, alphabet, "value").hint or "give it as it was given to fit"
        message = f"the model has none of the corpus's values, such as {literal(first)}"
        raise MmmError(message, hint=hint)
    _refuse_unsplit(tokens, steps, distinct)
    return Sequences(steps, tokens.data.offsets), codes


def _refuse_unsplit(tokens: Tokens, steps: Ints, known: list[Any]) -> None:
    """Text that was never split into words has no run in common with any sample of words."""
    words = {value for value in known if isinstance(value, str) and len(value) > 1}
    if 2 * len(words) <= len(known) or not (steps < 0).any():
        return
    are_letters = all(isinstance(value, str) and len(value) == 1 for value in tokens.values)
    is_line = [isinstance(v, str) and not words.isdisjoint(v.split()) for v in tokens.values]
    if are_letters or (np.array(is_line)[tokens.data.steps] & (steps < 0)).mean() > 0.5:
        hint = 'give it as it was given to fit, such as [split(line, " ") for line in lines]'
        unit = "letters" if are_letters else "whole lines"
        raise MmmError(f"the corpus's steps are {unit}, but the model's are words", hint=hint)


class PartLetters:
    """Letters as rows, with a symbol for each part of a factorial model."""

    def __init__(self, parts: Sequence[str], alphabets: Sequence[Alphabet], rows: Ints) -> None:
        self._parts, self._alphabets, self._rows = parts, alphabets, rows

    def field(self, name: str) -> SymbolLetters:
        part = part_number(name, self._parts, "where")
        return SymbolLetters(self._alphabets[part], self._rows[:, part], NOTHING, self._parts[part])

    def flags(self, item: Item) -> Flags:
        if not isinstance(item.value, tuple) or len(item.value) != len(self._parts):
            hint = f"name the part first: where={{{self._parts[0]}: ...}}"
            message = (
                f"a step of this model has a value for each part, unlike {literal(item.value)}"
            )
            raise MmmError(message, item.span, hint)
        pairs = zip(self._parts, item.value, strict=True)
        return np.asarray(np.logical_and.reduce([self.field(p).flags(Item(v)) for p, v in pairs]))

    def codes(self, data: Any) -> tuple[Sequences, Ints]:
        tokens = part_tokens(data, self._parts, "the corpus").parts.values()
        coded = [_coded(*each) for each in zip(tokens, self._alphabets, strict=True)]
        columns = [
            np.append(codes[own], corpus.steps)
            for (corpus, codes), own in zip(coded, self._rows.T, strict=True)
        ]
        which, letters = distinct_rows(np.column_stack(columns))[1], len(self._rows)
        steps = np.where(np.isin(which[letters:], which[:letters]), which[letters:], NOTHING)
        return Sequences(steps, coded[0][0].offsets), which[:letters]

    def durations(self) -> tuple[list[Any], Ints]:
        return self.field(self._parts[_duration_among(self._parts)]).durations()
