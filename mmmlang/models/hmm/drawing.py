"""Samples and streams of an HMM with channels, inputs, lags or its own kind of moves."""

from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.rows import emitted_values, future_of, table_of_rows
from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.hidden.plain import HmmIR
from mmmlang.models.hmm.hidden import Position
from mmmlang.models.requests import SampleOptions
from mmmlang.runtime.emissions.drawing import draw_into
from mmmlang.runtime.emissions.families import Family
from mmmlang.runtime.hidden.transitions import Transitions, Walk
from mmmlang.values.stream import Feed


class Drawer:
    """Draws the states first, since no move depends on what was emitted."""

    def __init__(
        self,
        model: HmmIR,
        moves: Transitions,
        family: Family,
        position: Position,
        options: SampleOptions,
    ) -> None:
        self._model, self._moves, self._family, self._ahead = model, moves, family, position.ahead
        self.layout, self.with_states = model.layout, options.states
        self.future = future_of(self.layout, options.inputs, not position.is_start)
        self.earlier = self.layout.remembered(position.earlier, self.future.rows.steps[:0])
        # A table holds the inputs too, so that a sample can be scored and fitted as it is.
        self._is_table = self.layout.has_channels or bool(self.layout.names and self.layout.inputs)

    def walk(self, rng: np.random.Generator) -> Walk:
        return self._moves.walk(self._ahead, rng)

    def _input_rows(self, n: int, count: int) -> Ints:
        """Sequences x steps: which row of the inputs each step has."""
        if self.future.is_constant:
            return np.zeros((count, n), np.int64)
        rows = self.future.rows
        if len(rows.lengths) not in (1, count):
            given = counted(len(rows.lengths), "sequence")
            raise MmmError(f"inputs has {given}", hint=f"add count={len(rows.lengths)}")
        if (shortest := int(rows.lengths.min())) < n:
            message = f"inputs has {counted(shortest, 'row')} for {counted(n, 'step')}"
            raise MmmError(message, hint="give a row for each step, or one record for them all")
        return np.broadcast_to(rows.offsets[:-1, None] + np.arange(n), (count, n))

    def sample(self, n: int, count: int | None, rng: np.random.Generator) -> Any:
        draws = 1 if count is None else count
        limits.SAMPLE.check(draws * max(n, 1) * self.layout.width)
        which = self._input_rows(n, draws)
        rows = self.future.rows.steps[which]
        states = np.array([self.walk(rng).take(own) for own in rows], np.int64).reshape(draws, n)
        values = self.values(rows, which, states, self.earlier, rng.spawn(1)[0])
        paths = self._model.states.values_of(states)
        if count is None:
            values, paths = values[0], paths[0]
        return (values, paths) if self.with_states else values

    def values(
        self, rows: Floats, which: Ints, states: Ints, earlier: Floats, rng: np.random.Generator
    ) -> Any:
        """Fills in `rows`, and gives a table for each sequence or else one array of them all."""
        draw_into(rows, self._family, self.layout, states, earlier, rng)
        if not self._is_table:
            return emitted_values(self.layout, rows)[0]
        columns = self.future.columns.items()
        return [
            table_of_rows(self.layout, own, {name: cells.take(at) for name, cells in columns})
            for own, at in zip(rows, which, strict=True)
        ]

    def feed(self, rng: np.random.Generator) -> Feed:
        if len(self.future.rows.lengths) != 1:
            raise MmmError("the inputs of a stream must be one table")
        return _RowFeed(self, self._model, rng)


class _RowFeed(Feed):
    def __init__(self, drawer: Drawer, model: HmmIR, rng: np.random.Generator) -> None:
        self._drawer, self._states, self._rng = drawer, model.states, rng.spawn(1)[0]
        self._walk, self._earlier, self._taken = drawer.walk(rng), drawer.earlier, 0

    def take(self, count: int) -> list[Any]:
        drawer, future = self._drawer, self._drawer.future
        which = np.zeros(count, np.int64)
        if not future.is_constant:
            which = np.arange(self._taken, min(self._taken + count, len(future.rows.steps)))
            if not len(which):
                message = f"the stream has used all {counted(self._taken, 'row')} of its inputs"
                raise MmmError(message, hint="one record of inputs holds for ever")
        rows = future.rows.steps[which]
        states = self._walk.take(rows)
        drawn = drawer.values(rows[None], which[None], states[None], self._earlier, self._rng)[0]
        self._earlier = drawer.layout.remembered(self._earlier, rows)
        self._taken += len(which)
        values = drawn.tolist() if isinstance(drawn, np.ndarray) else list(drawn)
        path = self._states.values_of(states).tolist()
        return list(zip(values, path, strict=True)) if drawer.with_states else values
