"""A model as a process. Each kind gives its own, in a file `process.py` in its folder.

`stationary`, `reach`, pins and constraints are written once, on what this gives.
"""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.data.pins import Pins, part_pins, symbol_pins
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Flags, Floats, Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.models.kinds import import_from_each_kind
from mmmlang.models.requests import SampleOptions
from mmmlang.runtime.chains.contexts import Successors
from mmmlang.runtime.process.kinds import ClockedProcess, StoppingProcess
from mmmlang.runtime.process.process import Process
from mmmlang.runtime.process.search import explore
from mmmlang.values.seeds import generator


class Variable(NamedTuple):
    """Something that has a value at each step: a symbol, or a hidden state."""

    part: int
    noun: str
    alphabet: Alphabet
    # For each row of the process's symbols, the chance that the value is one of those flagged.
    chance_of: Callable[[Flags, Ints], Floats]


class Request:
    """One call of `sample`."""

    def __init__(self, n: int, count: int | None, options: SampleOptions) -> None:
        self.n, self.count, self.options = n, count, options
        self.draws, self.rng = 1 if count is None else count, generator(options.seed)

    def check_size(self, values_in_each: int) -> None:
        limits.SAMPLE.check(self.draws * max(values_in_each, 1))

    def one_or_all(self, samples: Any) -> Any:
        return samples[0] if self.count is None else samples


class Openings(NamedTuple):
    """Draws as far as the last pin."""

    symbols: Ints  # draws x steps x the process's variables
    state: Ints  # by draw: where it is now
    rows: Ints  # by state


class ModelProcess:
    """A model's process after some history, and how its numbers are read and shown."""

    alphabets: Sequence[Alphabet]  # of what is observed, by part
    parts: Sequence[str] = ()  # their names, in a factorial model
    end: int = NOTHING
    final: Sequence[int] = ()  # the symbols that stop a sequence
    takes: tuple[str, ...] = ()  # which of the SampleOptions, besides those that all take
    exact_within = limits.SUCCESSORS, limits.CONTEXTS  # a pinned draw's edges, and states at a step

    def __init__(self, model: Any, after: Any) -> None:
        self.model, self.after = model, after

    def process(self, verb: str) -> Process:
        """Refuses a verb that has no meaning for this model."""
        raise NotImplementedError

    @property
    def stop(self) -> int:
        """The symbol that follows a sequence's last value: its end, or one past the real ones."""
        return len(self.alphabets[0]) if self.final and self.end == NOTHING else self.end

    def stopping_process(self, verb: str) -> Process:
        """The process, with `stop` after a final symbol."""
        process = self.process(verb)
        return StoppingProcess(process, self.final, self.stop) if self.final else process

    def for_constraints(self, verb: str) -> "ModelProcess":
        """The same, with `parts` and `alphabets` for all that a constraint can be about."""
        return self

    def successors(self, verb: str, depth: int) -> Successors:
        """The states within `depth` steps. An edge's symbols end in those that are observed."""
        process = self.stopping_process(verb)
        return explore(process if process.is_steady else ClockedProcess(process), depth)

    def shown(self, drawn: Any, request: Request) -> Any:
        """What `sample` gives, from draws x steps x those symbols: an array, or else a list."""
        raise NotImplementedError

    def variables(self) -> list[Variable]:
        """What `reach` can look for. Of two that have a value, the first is meant."""

        def of_part(part: int) -> Callable[[Flags, Ints], Floats]:
            return lambda flags, symbols: flags[symbols[:, part]].astype(np.float64)

        return [Variable(i, "symbol", own, of_part(i)) for i, own in enumerate(self.alphabets)]

    def shares(self, symbols: Ints, flow: Floats) -> dict[Any, Any]:
        """What `stationary` gives, from each edge's symbols and its share of the steps."""
        raise NotImplementedError

    def pins(self, pin: Any, n: int) -> Pins:
        if self.parts:
            return part_pins(pin, n, self.parts, self.alphabets)
        return symbol_pins(pin, n, self.alphabets[0])

    def pinned_steps(self, pins: Pins) -> int:
        """How many steps are drawn with the pins in mind."""
        return pins.length

    def unpinned(self, request: Request) -> Any:
        return self.model.drawn(request.n, request.count, request.options)

    def completed(self, openings: Openings, pins: Pins, request: Request) -> Any:
        """What `sample` gives."""
        raise NotImplementedError

    def past_limits(self, pins: Pins, request: Request) -> Any:
        """What `sample` gives when the pins are past `exact_within`, or None if it has no way."""
        return None


@singledispatch
def process_after(model: Any, after: Any) -> ModelProcess | None:
    return None


def process_of(model: Any, after: Any, verb: str) -> ModelProcess:
    import_from_each_kind("process")
    if (found := process_after(model, after)) is None:
        raise model.cannot(verb)
    return found
