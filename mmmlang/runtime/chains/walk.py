"""Samples a chain.

Each row is drawn from by Walker's alias method, and each weight remembers the row that it leads to,
so a step is usually two reads from one small record. Both are filled in as they are first needed,
and rows are laid out in that order, so that a phrase with few choices is one run of memory.
"""

import threading

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.runtime.chains.resolver import new_scratch
from mmmlang.runtime.chains.table import ChainTable, row_for
from mmmlang.runtime.execution.jit import fast, inlined, lean

# The columns of a weight's record. NEXT_SIZE is 0 until it has been filled in. NEXT_ROW is ~row
# unless that row's key is the whole of its context, so that its own weights can lead on.
CUT, ALIAS, SYMBOL, NEXT_ROW, NEXT_FIRST, NEXT_SIZE = range(6)
_BITS = 40  # of a random number; times a row's size, that still fits in 63 bits
_MASK = (1 << _BITS) - 1
_CUT_BITS = 30


def _build_alias(mass: Floats, targets: Ints, records: Ints, first: int) -> None:
    # In whole numbers, since a sum of floats rounds differently once compiled.
    size = len(mass)
    heights = (mass / mass.max() * (1 << _BITS)).astype(np.int64)
    full = heights.sum()
    heights *= size
    queue = np.empty(size, np.int64)  # the short columns from the front, the tall from the back
    short, tall = 0, size
    for i in range(size):
        records[first + i, SYMBOL] = targets[i]
        records[first + i, CUT] = 1 << _CUT_BITS
        records[first + i, ALIAS] = first + i
        if heights[i] < full:
            queue[short] = i
            short += 1
        else:
            tall -= 1
            queue[tall] = i
    done = 0
    while done < tall < size:  # a tall column that runs low joins the short ones where it stands
        column, donor = queue[done], queue[tall]
        records[first + column, CUT] = int(heights[column] / full * (1 << _CUT_BITS))
        records[first + column, ALIAS] = first + donor
        heights[donor] -= full - heights[column]
        if heights[donor] < full:
            tall += 1
        done += 1


@inlined
def _placed(table: ChainTable, records: Ints, places: Ints, row: int) -> tuple[int, int]:
    """A row's first record and its size. The last of `places` is the first record not in use."""
    own, stop = table.starts[row], table.starts[row + 1]
    if places[row] == 0 and table.rest[row] < 1:
        first = places[-1]
        if stop - own > 1:
            _build_alias(table.mass[own:stop], table.targets[own:stop], records, first)
        else:
            records[first, SYMBOL], records[first, ALIAS] = table.targets[own], first
        places[row], places[-1] = first, first + stop - own  # last, in case of Ctrl-C
    return int(places[row]), int(stop - own)


@inlined
def _recent(out: Ints, begin: int, step: int, before: Ints, context: Ints) -> None:
    """The context at `step`, of a sequence that started at `begin` with the context `before`."""
    width = len(context)
    for back in range(1, width + 1):
        own = step - back >= begin
        context[width - back] = out[step - back] if own else before[width - back + step - begin]


@lean
def _walk(
    table: ChainTable,
    records: Ints,
    places: Ints,
    context: Ints,
    restart: Ints,
    orders: Ints,
    randoms: Ints,
    room: int,
    longest: int,
    sequences: int,
    before: Ints,
    scratch: Ints,
    out: Ints,
) -> tuple[int, int, int]:
    """Fills `out`, restarting after an end or final symbol or `longest` steps, `sequences` times.

    `room` is what the current sequence has left. Returns the steps taken, and what is left of
    `room` and `sequences`; `context` is brought up to date, and `before` is a copy of it to use up.
    """
    depth, rest, end = table.depth, table.rest, table.end
    stay, has_final = table.stay, len(table.stay) > 0
    smoothed, varying = randoms.shape[1] > 1, len(orders) > 1
    order = int(orders[0])
    begin = step = row = first = size = 0
    led_by = restart_row = -1
    is_whole = False
    while step < len(out) and sequences > 0:
        if varying and orders[step] != order:
            order, size, led_by, restart_row = int(orders[step]), 0, -1, -1
        if size == 0:
            if step == begin and restart_row >= 0:
                row = restart_row
            else:
                _recent(out, begin, step, before, context)
                row = row_for(table, context, order, scratch)
                if step == begin and step > 0:
                    restart_row = row
            first, size = _placed(table, records, places, row)
            is_whole = depth[row] == order
            if led_by >= 0:
                records[led_by, NEXT_ROW] = row if is_whole else ~row
                records[led_by, NEXT_FIRST], records[led_by, NEXT_SIZE] = first, size
        if smoothed:
            level, handed_down = (int(randoms[step, 1]) & _MASK) / (1 << _BITS), rest[row]
            if level < handed_down:
                while level < handed_down:
                    row = int(table.fallback[row])
                    handed_down *= rest[row]
                first, size = _placed(table, records, places, row)
                is_whole = depth[row] == order
        scaled = (int(randoms[step, 0]) & _MASK) * size
        entry = first + (scaled >> _BITS)
        aliased = (scaled & _MASK) >> (_BITS - _CUT_BITS) >= records[np.uint64(entry), CUT]
        entry += (int(records[np.uint64(entry), ALIAS]) - entry) & -int(aliased)
        chosen = np.uint64(entry)  # unsigned, so that no check for a negative index is compiled
        out[step] = symbol = records[chosen, SYMBOL]
        step += 1
        room -= 1
        if symbol == end or room == 0 or (has_final and stay[symbol] >= 0):
            for i in range(len(before)):
                before[i] = restart[i]
            begin, room, size, led_by = step, longest, 0, -1
            sequences -= 1
        elif is_whole:  # its key and this symbol are the whole of the next context
            led_by, row = entry, int(records[chosen, NEXT_ROW])
            is_whole, row = row >= 0, max(row, ~row)
            first, size = int(records[chosen, NEXT_FIRST]), int(records[chosen, NEXT_SIZE])
        else:
            size, led_by = 0, -1
    _recent(out, begin, step, before, context)
    return step, room, sequences


class Sampler:
    """What every walk over one chain shares."""

    def __init__(self, table: ChainTable) -> None:
        self.table = table
        self.records = np.zeros((len(table.mass) + 1, 6), np.int32)
        self.places = np.zeros(len(table.starts), np.int32)  # by row; 0 until it has records
        self.places[-1] = 1
        self.scratch = new_scratch(table.tree)
        self.draws = 2 if table.rest.any() else 1
        self.lock = threading.Lock()  # the records are written as they are read


ENDLESS = 1 << 62


def is_over(table: ChainTable, context: Ints) -> bool:
    """Whether the sequence has come to a final symbol."""
    return bool(len(table.stay) and table.stay[context[-1]] >= 0)


class Walk:
    """A walk in progress. Its symbols do not depend on how many are taken at a time."""

    def __init__(
        self,
        sampler: Sampler,
        context: Ints,
        restart: Ints,
        rng: np.random.Generator,
        longest: int = ENDLESS,
        sequences: int = ENDLESS,
    ) -> None:
        self._sampler, self._restart, self._rng = sampler, restart, rng
        self._room = self._longest = longest
        self.context = (restart if is_over(sampler.table, context) else context).copy()
        self.sequences = sequences

    def take(self, count: int, orders: Ints) -> Ints:
        """Up to `count` symbols. `orders` has one order for each step, or one for all."""
        sampler = self._sampler
        randoms = self._rng.bit_generator.random_raw((count, sampler.draws)).view(np.int64)
        out = np.empty(count, np.int64)
        kernel = fast(_walk, count * (30 + min(sampler.table.symbols, 200)) + 100)
        with sampler.lock:
            taken, self._room, self.sequences = kernel(
                sampler.table, sampler.records, sampler.places, self.context, self._restart, orders,
                randoms, self._room, self._longest, self.sequences, self.context.copy(),
                sampler.scratch, out,
            )  # fmt: skip
        return out[:taken]


def draw_one(weights: Floats, rng: np.random.Generator) -> int:
    return int(rng.choice(len(weights), p=weights / weights.sum())) if len(weights) > 1 else 0
