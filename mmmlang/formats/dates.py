"""Text that spells dates and times, as numbers. Nothing depends on today, or on the local zone."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.formats.date_forms import ZEROS, Form, form_of, is_date_like, month_of
from mmmlang.ir.arrays import Array, Flags, Ints, numbered

DateOrder = Literal["dmy", "mdy", "ymd", "text"]
TextAt = Callable[[int], str]

SECOND = 1_000_000
AS_TEXT = 'in sort(), dates="text" goes by the letters'

_HOURS_AHEAD = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2,
    "eet": 2, "eest": 3, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "est": -5, "edt": -4,
    "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_LEAP_YEAR = 2000  # for dates without a year


class Moments(NamedTuple):
    """One reading of some dates, in microseconds since 1970."""

    instants: Ints  # in UTC, if they have zones
    ahead: Ints | None = None  # how far each one's clock is ahead of UTC
    order: str | None = None  # if the reading depends on one
    has_date: bool = True  # or else they are times of day

    @property
    def on_the_clock(self) -> Ints:
        return self.instants if self.ahead is None else self.instants + self.ahead


class Block(NamedTuple):
    """Some texts, as a byte for each character."""

    letters: Array
    starts: Ints  # of each text among the letters
    shapes: list[str]
    which: Ints  # of the shapes each text has


class _Batch(NamedTuple):
    """The texts of one shape."""

    form: Form
    rows: Ints
    numbers: dict[str, Ints]

    def part(self, name: str, order: str | None) -> str:
        roles = self.form.roles
        return roles.get(order, roles.get("dmy", {})).get(name, name)


def shape_of(text: str) -> str:
    return text.strip().translate(ZEROS)


def is_moment(text: str) -> bool:
    form = None if text.isalpha() else form_of(shape_of(text))
    return form is not None and not form.is_doubtful


def readings_of(texts: Sequence[str], order: DateOrder | None = None) -> list[Moments]:
    """Each way to read all of `texts` as dates. There is none if most do not look like dates."""
    if order == "text" or not texts:
        return []
    trimmed = list(map(str.strip, texts))
    joined = "\n".join(trimmed)
    if joined.count("\n") >= len(texts):
        joined = "\n".join(text.replace("\n", "\t") for text in trimmed)
    shapes, which = numbered(joined.translate(ZEROS).split("\n"), len(texts))
    if 2 * np.bincount(which)[list(map(is_date_like, shapes))].sum() <= len(texts):
        return []
    letters = np.frombuffer(joined.encode("ascii", "replace"), np.uint8)
    sizes = np.array([len(shape) + 1 for shape in shapes])[which]
    block = Block(letters, np.cumsum(sizes) - sizes, shapes, which)
    return readings_in([block], texts.__getitem__, order)


def readings_in(blocks: Iterable[Block], text_at: TextAt, order: DateOrder | None) -> list[Moments]:
    """The same for blocks of texts, one after another, that are known to look like dates."""
    batches, size = list[_Batch](), 0
    for block in blocks:
        batches += _batches(block, size, text_at)
        size += len(block.which)
    found = {each: _read(batches, size, each) for each in _orders(batches, order)}
    if sound := [each for each, (_, valid) in found.items() if valid.all()]:
        ahead = _clocks_ahead(batches, size, text_at)
        has_date = _all_or_none([batch.form.has_date for batch in batches], "a date")
        return [
            Moments(found[each][0] - (0 if ahead is None else ahead), ahead, each, has_date)
            for each in _likeliest(sound, batches)
        ]
    best = max(found, key=lambda each: found[each][1].sum())
    valid = found[best][1]
    if 2 * valid.sum() <= size and all(batch.form.is_doubtful for batch in batches):
        return []
    row, cause = int(valid.argmin()), ""
    if any(other[row] for _, other in found.values()):
        first = {"d": "day", "m": "month", "y": "year"}[str(best)[0]]
        cause = f": the {first} comes first in the others"
    raise MmmError(f"{text_at(row)!r} is not a date{cause}", hint=AS_TEXT)


def _batches(block: Block, first: int, text_at: TextAt) -> list[_Batch]:
    (letters, starts, shapes, which), batches = block, []
    by_shape = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
    for shape, rows in zip(shapes, by_shape, strict=True):
        if (form := form_of(shape)) is None:
            text = text_at(first + rows[0])
            if is_date_like(shape):
                hint = f"write dates as 2024-03-15 09:05; or {AS_TEXT}"
                raise MmmError(f"{text!r} looks like a date, but not of a known form", hint=hint)
            raise MmmError(f"{text!r} is not a date, and others beside it are", hint=AS_TEXT)
        own = starts[rows]
        numbers = {name: _number(letters, own, name, at) for name, at in form.places.items()}
        batches.append(_Batch(form, first + rows, numbers))
    return batches


def _number(letters: Array, starts: Ints, name: str, place: slice) -> Ints:
    number, digits = np.zeros(len(starts), np.int32), range(place.start, place.stop)[:6]
    for digit in digits:
        number = number * 10 + (letters[starts + digit] - ord("0"))
    return number * 10 ** (6 - len(digits)) if name == "fraction" else number


def _orders(batches: list[_Batch], given: str | None) -> list[str | None]:
    unclear = [batch.form.roles for batch in batches if batch.form.roles]
    if not unclear:
        return [None]
    orders = [order for order in unclear[0] if all(order in roles for roles in unclear)]
    if given and given not in orders:
        raise MmmError(f'these dates cannot be read as "{given}"', hint='try "dmy" or "mdy"')
    return [given] if given else orders


def _likeliest(orders: list[str | None], batches: list[_Batch]) -> list[str | None]:
    """Where it is possible, 1.2.24 has the day first, and 01/02/24 has the year last."""
    marks = {batch.form.words.get("mark") for batch in batches}
    if marks == {"."}:
        return orders[:1]
    if any("day" in batch.numbers and "year" not in batch.numbers for batch in batches):
        return orders[-1:]  # Mar 15 beside Mar 5 is a day
    return orders if "-" in marks else [order for order in orders if order != "ymd"] or orders


def _read(batches: list[_Batch], size: int, order: str | None) -> tuple[Ints, Flags]:
    """What each text's clock shows, and whether there is such a moment."""
    clocks, valid = np.zeros(size, np.int64), np.zeros(size, np.bool_)
    years = [_years(batch, order) for batch in batches]
    short = [own for own, digits in years if digits == 2]
    turn = _turn_of_century(np.unique(np.concatenate(short))) if short else 0
    undated: set[int] = set()  # the months of dates without a year
    for batch, (year, digits) in zip(batches, years, strict=True):
        if digits == 2:
            year = year + np.where(year < turn, 2000, 1900)
        month, day = _months(batch, order), batch.numbers.get(batch.part("day", order), 1)
        first = np.asarray((year - 1970) * 12 + month - 1, np.int64).astype("M8[M]")
        days = first.astype("M8[D]").astype(np.int64) + day - 1
        is_real = (month >= 1) & (month <= 12) & (days.astype("M8[D]").astype("M8[M]") == first)
        time, is_time = _time_of_day(batch)
        clocks[batch.rows], valid[batch.rows] = days * 86_400 * SECOND + time, is_real & is_time
        if not digits and batch.form.has_date:
            undated.add(int(month))
    if {1, 12} <= undated and len(undated) < 12 and valid.all():
        message = "these dates have no year, so January could come before or after December"
        raise MmmError(message, hint=f"add the year; or {AS_TEXT}")
    return clocks, valid


def _years(batch: _Batch, order: str | None) -> tuple[Ints, int]:
    """And how many digits they have."""
    if (place := batch.form.places.get(part := batch.part("year", order))) is None:
        return np.full(len(batch.rows), _LEAP_YEAR), 0
    return batch.numbers[part], place.stop - place.start


def _months(batch: _Batch, order: str | None) -> Ints:
    if "quarter" in batch.numbers:
        return np.asarray(3 * batch.numbers["quarter"] - 2)
    named = month_of(batch.form.words.get("name", "jan"))
    return batch.numbers.get(batch.part("month", order), np.array(named))


def _turn_of_century(years: Ints) -> int:
    """The first two-digit year that is 19xx: near 50, but never inside a run such as 48 to 52."""

    def gap_around(turn: int) -> int:
        since = (years - turn) % 100
        return int(100 - since.max() + since.min())

    return max(range(30, 70), key=lambda turn: (gap_around(turn), -abs(turn - 50)))


def _time_of_day(batch: _Batch) -> tuple[Ints, Flags]:
    hour, minute, second, fraction = (
        np.asarray(batch.numbers.get(name, 0), np.int64)
        for name in ("hour", "minute", "second", "fraction")
    )
    is_real = (minute < 60) & (second <= 60) & ((hour <= 24) | (not batch.form.has_date))
    if half := batch.form.words.get("half"):
        is_real &= (hour <= 12) | (half == "p")
        hour = hour % 12 + 12 * (half == "p")
    return ((hour * 60 + minute) * 60 + second) * SECOND + fraction, is_real


def _clocks_ahead(batches: list[_Batch], size: int, text_at: TextAt) -> Ints | None:
    zones = [(batch.form.words.get("zone"), batch.form.words.get("sign")) for batch in batches]
    if not _all_or_none(list(map(any, zones)), "a time zone"):
        return None
    ahead = np.zeros(size, np.int64)
    for batch, (zone, sign) in zip(batches, zones, strict=True):
        if sign:
            minutes = batch.numbers["hours"] * 60 + batch.numbers.get("minutes", 0)
            ahead[batch.rows] = minutes if sign == "+" else -minutes
        elif zone in _HOURS_AHEAD:
            ahead[batch.rows] = 60 * _HOURS_AHEAD[zone]
        elif len(set(zones)) == 1:
            return None  # all are on one clock, whichever it is
        else:
            message = f"the time zone of {text_at(batch.rows[0])!r} is not known"
            raise MmmError(message, hint=f"write it as an offset, such as +05:30; or {AS_TEXT}")
    return ahead * 60 * SECOND


def _all_or_none(have: list[bool], what: str) -> bool:
    if len(set(have)) > 1:
        raise MmmError(f"some of these times have {what}, and some have none", hint=AS_TEXT)
    return have[0]
