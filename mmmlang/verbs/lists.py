"""Lists."""

import itertools
from collections import Counter
from collections.abc import Hashable, Mapping, Sized
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Ints
from mmmlang.music.form import are_sections, in_turn
from mmmlang.registry import verb
from mmmlang.values.arguments import Items, Whole, items, wrong
from mmmlang.values.column import Column
from mmmlang.values.containers import values_in
from mmmlang.values.fields import ListLike
from mmmlang.values.operators import native, truth
from mmmlang.values.plain import plain_value
from mmmlang.values.shapes import Several, is_several, named_like
from mmmlang.values.stream import Stream
from mmmlang.values.table import Groups, Ragged, Table

_LIST = (list, tuple, range, np.ndarray, ListLike, Groups)


@verb
def len_(value: Any) -> int:
    """The number of items in a list, text, record or table.

    >>> len("abc")
    3
    """
    if not isinstance(value := native(value), Sized):
        raise wrong("the argument of len()", "a list, text, record or table", value)
    return len(value)


@verb
def range_(start: Whole, stop: Whole | None = None, step: Whole = 1) -> list[int]:
    """The whole numbers from `start` up to but not including `stop`; from 0, given one number.

    >>> range(3)
    [0, 1, 2]
    """
    if step == 0:
        raise MmmError("the step of a range cannot be 0")
    start, stop = (0, start) if stop is None else (start, stop)
    limits.LIST.check((stop - start) // step)
    return list(range(start, stop, step))


@verb
def zip_(*lists: Any) -> list[tuple[Any, ...]]:
    """The first item of each list, then the second of each, until the shortest ends.

    As data, each such group is one joint value.

    >>> zip([1, 2], "ab")
    [[1, "a"], [2, "b"]]
    """
    finite = [
        items(each, "each argument of zip()") for each in lists if not isinstance(each, Stream)
    ]
    if not finite:
        raise MmmError("zip() needs at least one list that ends")
    length, remaining = min(map(len, finite)), iter(finite)
    columns = [each[:length] if isinstance(each, Stream) else next(remaining) for each in lists]
    return list(zip(*columns, strict=False))


@verb
def enumerate_(values: Items, start: Whole = 0) -> list[tuple[int, Any]]:
    """Each item with its position.

    >>> enumerate("ab")
    [[0, "a"], [1, "b"]]
    """
    return list(enumerate(values, start))


def _identity(item: Any) -> Hashable:
    """What equal items have in common, even if they are lists or records."""
    if type(item) in (str, int):
        return item  # type: ignore[no-any-return]
    if isinstance(item := native(item), Mapping):
        return frozenset((key, _identity(value)) for key, value in item.items())
    if isinstance(item, (*_LIST, Table)):
        return tuple(map(_identity, items(item, "an item")))
    return plain_value(item)


def _is_typed(values: Any) -> bool:
    return isinstance(values, Column) and values.kind != "other"


def _first_rows(codes: Ints, distinct: int) -> Ints:
    """Where each code first stands."""
    firsts = np.full(distinct, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts


@verb
def unique(items: Any) -> Any:
    """Each item of a list, or each row of a table, once, in order of first appearance.

    >>> unique(["b", "a", "b"])
    ["b", "a"]
    """
    if _is_typed(items := native(items)):
        distinct, codes = items.distinct()
        return items.take(np.sort(_first_rows(codes, len(distinct))))
    is_table = isinstance(items, Table)
    listed = list(zip(*items.as_dict().values(), strict=True)) if is_table else values_in(items)
    firsts: dict[Hashable, int] = {}
    for row, item in enumerate(listed):
        firsts.setdefault(_identity(item), row)
    if is_table:
        return items.rows(list(firsts.values()))
    return _like([items], [listed[row] for row in firsts.values()])


def _like(sources: list[Any], listed: list[Any]) -> Any:
    """A new list, as the kind of thing that it was made from."""
    if any(isinstance(source, Column) for source in sources):
        return Column.of(listed)
    return Several(listed) if any(map(is_several, sources)) else named_like(sources, listed)


@verb
def count(values: Any, *wanted: Any) -> Any:
    """A record of how often each item occurs, commonest first. Missing values are left out.

    Given values after the list, it is how many items are any of those, and `none` counts the
    missing ones. In a text, it is how often those texts occur.

    >>> count(["a", "b", "b"])
    {b: 2, a: 1}
    >>> count(["a", "b", "b"], "b")
    2
    """
    if isinstance(values := native(values), Table):
        if len(columns := values.as_columns()) != 1:
            hint = "count(t.name) counts a column's values, and len(t) the rows"
            raise wrong("values", "a list or a column", values, hint)
        (values,) = columns.values()
    if isinstance(values, Ragged) and wanted and not any(isinstance(x, _LIST) for x in wanted):
        values = values.column  # no whole sequence could equal a single value
    if isinstance(values, str) and wanted and all(isinstance(text, str) for text in wanted):
        return sum(map(values.count, set(wanted)))
    counts: Counter[Any]
    if _is_typed(values):
        distinct, codes = values.distinct()
        order, times = _first_rows(codes, len(distinct)).argsort(), np.bincount(codes).tolist()
        counts = Counter({distinct[code]: times[code] for code in order.tolist()})
    else:
        counts = Counter(map(_identity, values_in(values)))
    if wanted:
        return sum(counts[item] for item in set(map(_identity, wanted)))
    return {plain_value(item): times for item, times in counts.most_common() if item is not None}


@verb
def reverse(values: Any) -> Any:
    """A list, text, record or table from last to first.

    >>> reverse([1, 2, 3])
    [3, 2, 1]
    """
    if isinstance(values := native(values), Mapping):
        return dict(reversed(list(values.items())))
    if isinstance(values, (*_LIST, str, Table)):
        return values[::-1]
    return items(values, "values")[::-1]


@verb
def concat(*parts: Any) -> Any:
    """Lists, columns, texts or tables, one after another. Tables need the same columns.

    Voices or whole pieces are played one after another, each with its tempo, meter and key.

    >>> concat([1, 2], [3])
    [1, 2, 3]
    >>> concat({pitch: "c4"}, {pitch: "d4", duration: 2})
    {pitch: ["c4", "d4"], duration: [1, 2], velocity: [80, 80]}
    """
    joined = [native(part) for part in parts]
    if are_sections(joined):
        return in_turn(joined)
    for part in joined:
        if not isinstance(part, (*_LIST, str, Table)):
            hint = "a single value goes in a list: concat(xs, [x])"
            raise wrong("each argument of concat()", "a list, text or table", part, hint)
    limits.LIST.check(sum(map(len, joined)))
    if joined and all(isinstance(part, str) for part in joined):
        return "".join(joined)
    if joined and all(isinstance(part, Table) for part in joined):
        return _stacked(joined)
    if any(isinstance(part, str | Table) for part in joined):
        hint = 'a single text goes in a list: concat(xs, ["end"])'
        raise MmmError("concat() joins only lists, only texts or only tables", hint=hint)
    if joined and all(isinstance(part, Column) for part in joined):
        return Column.joined(joined)
    return _like(joined, [item for part in joined for item in items(part, "a list")])


def _stacked(tables: list[Table]) -> Table:
    columns = [table.as_columns() for table in tables]
    for other in columns[1:]:
        if odd := sorted(other.keys() ^ columns[0].keys()):
            hint = 'pick the columns that they share: t[["a", "b"]]'
            raise MmmError(f"only some of these tables have the column {odd[0]!r}", hint=hint)
    return Table({name: Column.joined([own[name] for own in columns]) for name in columns[0]})


@verb
def flatten(values: Any) -> Any:
    """The items of each inner list, as one list. It opens one level, and text stays whole.

    A list of tables becomes one table.

    >>> flatten([[1, 2], [3], "four"])
    [1, 2, 3, "four"]
    """
    if isinstance(values := native(values), Groups | Table):
        return values.as_table()
    if isinstance(values, Ragged):
        return values.column
    parts = [native(part) for part in values_in(values)]
    if parts and any(all(isinstance(part, kind) for part in parts) for kind in (Table, Column)):
        return concat(*parts)
    lists = [items(part, "a list") if isinstance(part, _LIST) else [part] for part in parts]
    limits.LIST.check(sum(map(len, lists)))
    return list(itertools.chain.from_iterable(lists))


def _truths(values: Any) -> Any:
    if isinstance(values := native(values), Ragged):
        values = values.column
    if isinstance(values, Column) and values.is_numeric:
        return values.numbers()[~values.gaps()] != 0
    present = (item for item in map(native, values_in(values)) if item is not None)
    return [truth(item) for item in present if not isinstance(item, float) or item == item]


@verb
def any_(values: Any) -> bool:
    """Whether at least one item is true. Missing values are left out.

    >>> any([x > 2 for x in [1, 3]])
    true
    """
    return bool(np.any(_truths(values)))


@verb
def all_(values: Any) -> bool:
    """Whether every item is true. Missing values are left out.

    >>> all([x > 2 for x in [1, 3]])
    false
    """
    return bool(np.all(_truths(values)))
