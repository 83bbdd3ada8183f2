"""An endless iterator over a model's values, drawn ahead in batches."""

import itertools
import operator
from collections.abc import Iterator
from typing import Any

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.values.fields import HasFields

_FIRST_BATCH, _LARGEST_BATCH = 64, 4096


class Feed:
    """Where a stream's values come from."""

    def take(self, count: int) -> list[Any]:
        raise NotImplementedError

    def reorder(self, order: Any, unused: int) -> None:
        """Takes back the last `unused` values of the latest batch, and goes on at `order`."""
        raise MmmError("only a chain has an order to change")


class _Batches:
    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self.size = _FIRST_BATCH
        self.batch: list[Any] = []
        self.reader: Iterator[Any] = iter(self.batch)

    def __iter__(self) -> Iterator[Iterator[Any]]:
        while True:
            self.batch = self.feed.take(self.size)
            self.reader = iter(self.batch)
            self.size = min(self.size * 2, _LARGEST_BATCH)
            yield self.reader


class Stream(HasFields, itertools.chain[Any]):
    """Endless values. Setting `.order` holds from the very next one."""

    noun = "a stream"

    # Being an itertools.chain lets next() run without entering Python.
    _batches: _Batches
    _order: Any

    @staticmethod
    def of(feed: Feed, order: Any) -> "Stream":
        batches = _Batches(feed)
        stream: Stream = Stream.from_iterable(batches)  # type: ignore[assignment]
        stream._batches, stream._order = batches, order
        return stream

    @property
    def order(self) -> Any:
        return self._order

    @order.setter
    def order(self, order: Any) -> None:
        batches = self._batches
        batches.feed.reorder(order, operator.length_hint(batches.reader))
        batches.batch.clear()
        batches.size, self._order = 1, order

    def __repr__(self) -> str:
        return "an endless stream; take its first values with a slice, such as [:16]"

    def __getitem__(self, part: slice) -> list[Any]:
        """The next values, such as `stream[:16]`."""
        try:
            start, stop, step = map(operator.index, (part.start or 0, part.stop, part.step or 1))
        except (AttributeError, TypeError):
            start = stop = step = -1
        if min(start, stop, step) < 0:
            hint = "take its next values with a slice, such as [:16]"
            raise MmmError("a stream never ends", hint=hint)
        limits.LIST.check(max(start, stop, step))
        return list(itertools.islice(self, start, stop, step))
