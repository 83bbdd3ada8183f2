"""The `pin` argument: which values each step of each part may have."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.data.parts import part_name
from mmmlang.data.symbols import wanted_symbols
from mmmlang.errors import MmmError, counted, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.runtime.process.process import PINNED_STEPS, Allowed, Step
from mmmlang.values.arguments import items, whole, wrong
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.frames import plain_data
from mmmlang.values.operators import native
from mmmlang.values.plain import plain_value

Reader = Callable[[Any], tuple[Any, ...]]
_SHAPES = 'by step, {0: "c4", -1: ["c4", "g4"]}; or a list, with none where a step is free'


class Pins:
    """`by_part[part][key]` is what a pin allows. A negative key counts back from the end."""

    def __init__(self, by_part: list[dict[int, Allowed]], n: int) -> None:
        self.by_part, self.n = by_part, n

    @property
    def length(self) -> int:
        """The steps up to the last pin."""
        return max((key % self.n + 1 for own in self.by_part for key in own), default=0)

    def steps(self, length: int) -> Iterator[Step]:
        PINNED_STEPS.check(length)
        placed: list[dict[int, Allowed]] = [{} for _ in self.by_part]
        for own, merged in zip(self.by_part, placed, strict=True):
            for key, allowed in own.items():
                other = merged.get(key % self.n, allowed)
                merged[key % self.n] = tuple(sorted(set(allowed or ()) & set(other or ())))
        free, pinned = Step((None,) * len(placed)), set().union(*placed)
        return (
            Step(tuple(own.get(step) for own in placed)) if step in pinned else free
            for step in range(length)
        )

    def impossible(self, step: int, certain: bool = True) -> MmmError:
        """The error for the first pin at or after the step that no sequence gets past."""
        keys = (key for own in self.by_part for key in own if key % self.n >= step)
        key = min(keys, key=lambda key: (key % self.n, key))
        place = f"pin {key} (step {key % self.n + 1:,} of {self.n:,})"
        if certain:
            return impossible(place)
        hint = "the model is too large for an exact search; fit it with smooth=, or pin less"
        return MmmError(f"no sequence was found that meets {place}", hint=hint)


def impossible(place: str) -> MmmError:
    hint = "the model gives it no chance, given what comes before it"
    return MmmError(f"{place} is impossible", hint=hint)


def symbol_reader(alphabet: Alphabet) -> Reader:
    known: dict[Any, list[int]] = {}

    def symbols(given: Any) -> tuple[int, ...]:
        found = set()
        for value in map(plain_value, options_in(given)):
            if value not in known:
                known[value] = np.flatnonzero(wanted_symbols([value], alphabet)).tolist()
            found.update(known[value])
        return tuple(sorted(found))

    return symbols


def options_in(given: Any, name: str = "a pin") -> list[Any]:
    if isinstance(given, Mapping):
        raise wrong(name, "a value or a list of values", given)
    listed = is_sequence(given) or isinstance(given, set | frozenset)
    return items(given, name) if listed else [given]


def pins_of(pin: Any, n: int, read: Reader) -> Pins:
    return Pins([_line(pin, n, read, "")], n)


def part_pins(pin: Any, n: int, parts: Sequence[str], alphabets: Sequence[Alphabet]) -> Pins:
    columns = columns_of(plain_data(pin))
    if columns is None or not all(isinstance(name, str) for name in columns):
        hint = f"name the part first: {{{parts[0]}: line}} or {{{parts[0]}: {{0: value}}}}"
        raise MmmError("a factorial model's pin must be a record by part", hint=hint)
    by_part: list[dict[int, Allowed]] = [{} for _ in parts]
    for name, line in columns.items():
        part = part_number(name, parts, "pin")
        if by_part[part]:
            raise MmmError(f"pin names part {parts[part]!r} twice")
        by_part[part] = _line(line, n, symbol_reader(alphabets[part]), f" of part {name!r}")
    return Pins(by_part, n)


def symbol_pins(pin: Any, n: int, alphabet: Alphabet) -> Pins:
    """By step, or for joint symbols with named fields, also by field."""
    columns = columns_of(plain_data(pin)) if alphabet.columns else None
    if not columns or not all(isinstance(name, str) for name in columns):
        return pins_of(pin, n, symbol_reader(alphabet))
    pins: dict[int, Allowed] = {}
    for name, line in columns.items():
        own, symbols = alphabet.of_field(part_number(name, alphabet.columns, "pin", "field"))
        for key, allowed in _line(line, n, symbol_reader(own), f" of field {name!r}").items():
            fits = np.flatnonzero(np.isin(symbols, allowed or ()))
            if key in pins:
                fits = fits[np.isin(fits, pins[key] or ())]
            pins[key] = tuple(fits.tolist())
    return Pins([pins], n)


def part_number(name: str, parts: Sequence[str], argument: str, noun: str = "part") -> int:
    """Which of the parts, or of a joint symbol's fields, an argument names."""
    if name in parts:
        return parts.index(name)
    for number, part in enumerate(parts):
        if part_name(part).casefold() == part_name(name).casefold():
            return number
    raise MmmError(f"{argument} names {name!r}, which is not a {noun}", hint=one_of(name, parts))


def _line(line: Any, n: int, read: Reader, where: str) -> dict[int, Allowed]:
    line = plain_data(native(line))
    if not isinstance(line, Mapping):
        if not is_sequence(line) and not isinstance(line, str | tuple):
            raise wrong(f"the pin{where}", "a record or a list", line, _SHAPES)
        line = dict(enumerate(items(line, "pin")))
    pins: dict[int, Allowed] = {}
    for name, given in line.items():
        if isinstance(name, str):
            hint = f"to use a variable, bracket it: {{({name}): ...}}"
            raise wrong(f"a step of the pin{where}", "a whole number", name, hint)
        key, given = whole()(name, f"a step of the pin{where}"), native(given)
        if given is None or (isinstance(given, float) and given != given):
            continue
        if not -n <= key < n:
            hint = "pins count from 0, or back from -1"
            raise MmmError(f"pin {key}{where} is outside {counted(n, 'step')}", hint=hint)
        try:
            pins[key] = read(given)
        except MmmError as error:
            raise MmmError(f"{error.message}, at pin {key}{where}", hint=error.hint) from None
        if not pins[key]:
            raise MmmError(f"pin {key}{where} allows no value", hint="none leaves a step free")
    return pins
