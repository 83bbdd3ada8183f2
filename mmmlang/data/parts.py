"""Multi-part data: a record or table of equally long columns, or a list of those."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.data.misreadings import refuse_measurements
from mmmlang.data.symbols import (
    Tokens,
    alphabet_for,
    encode,
    lone_value_listed,
    occurring,
    tokens_of,
)
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import even_offsets
from mmmlang.ir.values import Value
from mmmlang.runtime.execution.shards import Shard
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.arguments import items, wrong
from mmmlang.values.column import Column
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.frames import columnar_data, plain_data
from mmmlang.values.shapes import Several, Steps
from mmmlang.values.table import Groups, Ragged

_SHAPE = "give a record or table with a column for each part: {soprano: [...], bass: [...]}"


class PartTokens(NamedTuple):
    parts: dict[str, Tokens]
    single: bool


def part_name(title: Any) -> str:
    """A column's title as a name that source can hold."""
    return re.sub(r"\W+", "_", str(title)).strip("_") or "part"


def part_tokens(
    data: Any, names: Sequence[str] | None = None, what: str = "data", exactly: bool = False
) -> PartTokens:
    """The columns called `names`, in any letter case; or else all those of the first sequence.

    With `exactly`, a sequence that has any other column is refused.
    """
    data = _as_record(data)
    if isinstance(data, Groups) and len(data):
        table, offsets = data.end_to_end()
        whole = part_tokens(table, names, what, exactly).parts.items()
        cut = {name: own._replace(data=Sequences(own.data.steps, offsets)) for name, own in whole}
        return PartTokens(cut, False)
    single = columns_of(data) is not None
    records = [columns_of(_as_record(each)) for each in ([data] if single else _listed(data, what))]
    columns: dict[str, list[Any]] = {}
    for number, record in enumerate(records, 1):
        title = what if single else f"sequence {number} of {what}"
        if not record:
            raise MmmError(f"{title} has no parts", hint=_SHAPE)
        own = {part_name(key).casefold(): column for key, column in record.items()}
        if len(own) < len(record):
            raise MmmError(f"the parts of {title} need different names", hint=_SHAPE)
        names = names or [part_name(key) for key in record]
        for name in names:
            if (column := own.get(part_name(name).casefold())) is None:
                raise MmmError(f"{title} has no part {name!r}", hint=one_of(name, map(str, record)))
            columns.setdefault(name, []).append(column)
        if exactly and len(own) > len(names):
            hint = f"the first sequence has: {', '.join(names)}"
            raise MmmError(f"{title} has more parts than the first", hint=hint)
    parts = {name: _column_tokens(each, name) for name, each in columns.items()}
    first, *others = parts
    for other in others:
        for at in np.flatnonzero(parts[other].data.lengths != parts[first].data.lengths)[:1]:
            sizes = ", ".join(
                f"{name} has {parts[name].data.lengths[at]}" for name in (first, other)
            )
            title = what if single else f"sequence {at + 1}"
            raise MmmError(f"the parts of {title} must be equally long, but {sizes}")
    return PartTokens(parts, single)


def _as_record(data: Any) -> Any:
    if isinstance(data, Steps) and data.names:
        return {name: [step[at] for step in data] for at, name in enumerate(data.names)}
    data = plain_data(data)
    if isinstance(data, Mapping) and data:
        parts = list(map(columnar_data, data.values()))
        if all(isinstance(part, Ragged | Several) for part in parts):
            return _record_for_each(list(data), parts)
    return data


def _record_for_each(names: list[Any], parts: list[Any]) -> list[dict[Any, Any]]:
    """Each part holds several sequences, as the columns of groups do."""
    if len(set(map(len, parts))) > 1:
        sizes = ", ".join(f"{name} has {len(own)}" for name, own in zip(names, parts, strict=True))
        raise MmmError(f"the parts must have equally many sequences, but {sizes}")
    return [dict(zip(names, each, strict=True)) for each in zip(*parts, strict=True)]


def _listed(data: Any, what: str) -> list[Any]:
    if isinstance(data, str) or not len(listed := items(data, what)):
        raise wrong(what, "one or more multi-part sequences", data, _SHAPE)
    return listed


def _column_tokens(columns: list[Any], name: str) -> Tokens:
    columns = [list(column) if isinstance(column, str | tuple) else column for column in columns]
    if not all(map(is_sequence, columns)):
        raise MmmError(f"part {name!r} must be a sequence", hint=_SHAPE)
    if len(columns) == 1 and isinstance(only := columns[0], Column):
        return tokens_of(Ragged(only, even_offsets(1, len(only))), f"part {name!r}")
    return tokens_of(Several(columns), f"part {name!r}")


def symbols_by_part(symbols: Any, names: Sequence[str]) -> list[Any]:
    """`symbols` is one list for every part, or a record with a list for some of them."""
    given = columns_of(plain_data(symbols))
    if given is None:
        return [symbols] * len(names)
    listed = {part_name(name).casefold(): values for name, values in given.items()}
    if isinstance(symbols, Mapping):
        for name in sorted(listed.keys() - {name.casefold() for name in names}):
            raise MmmError(
                f"symbols= names {name!r}, which is not a part", hint=one_of(name, names)
            )
    return [listed.get(name.casefold()) for name in names]


def learn_parts(data: Any, symbols: Any) -> tuple[dict[str, Alphabet], Iterator[Shard]]:
    """The parts of a new model with their alphabets, and its training data."""
    values: dict[str, dict[Value, None]] = {}
    tokens = Parsed(data, lambda batch: part_tokens(batch, list(values) or None, exactly=True))
    for batch in tokens.each(lambda batch: batch.parts):
        for name, each in batch.items():
            found = occurring(each)
            if symbols is None:
                with naming_part(name):
                    refuse_measurements(found, len(each.data.steps))
            values.setdefault(name, {}).update(dict.fromkeys(found))
    alphabets = {}
    for name, own in zip(values, symbols_by_part(symbols, list(values)), strict=True):
        with naming_part(name):
            alphabets[name] = alphabet_for(values[name], own)
    return alphabets, tokens.shards(lambda batch: encode_parts(batch, list(alphabets.values())))


@contextmanager
def naming_part(name: str) -> Iterator[None]:
    try:
        yield
    except MmmError as error:
        raise MmmError(f"{error.message}, in part {name!r}", hint=error.hint) from None


def lone_step_listed(history: Any, alphabets: Mapping[str, Alphabet]) -> Any:
    """As a history, a record with one value for each part is that one step."""
    if not isinstance(history, Mapping):
        return history
    known = {name.casefold(): alphabet for name, alphabet in alphabets.items()}
    return {
        key: [None] if value is None else lone_value_listed(value, alphabet)
        for key, value in history.items()
        if (alphabet := known.get(part_name(key).casefold())) is not None
    } or history


def encode_parts(tokens: PartTokens, alphabets: Sequence[Alphabet]) -> Sequences:
    """Steps x parts."""
    columns = []
    for (name, each), alphabet in zip(tokens.parts.items(), alphabets, strict=True):
        with naming_part(name):
            encoded = encode(each, alphabet)
        columns.append(encoded.steps)
    return Sequences(np.column_stack(columns), encoded.offsets)
