"""`sample(..., pin=)`, for any model that has a process.

Only the steps up to the last pin are constrained. The rest are drawn as in any other sample.
"""

import bisect
from collections.abc import Iterator
from typing import Any

from mmmlang.data.pins import Pins, impossible
from mmmlang.errors import MmmError
from mmmlang.ir.rules import NOTHING
from mmmlang.models.processes import ModelProcess, Openings, Request, process_of
from mmmlang.models.requests import SampleOptions
from mmmlang.runtime.process.kinds import CountdownProcess
from mmmlang.runtime.process.lattice import Lattice, lattice_of
from mmmlang.runtime.process.paths import draw_edges
from mmmlang.runtime.process.process import PINNED_STEPS, DeadEnd, Step, TooLarge


def sample_pinned(model: Any, n: int, count: int | None, options: SampleOptions, pin: Any) -> Any:
    source, request = process_of(model, options.after, "sample"), Request(n, count, options)
    options.allow(model.noun, *source.takes)
    pins = source.pins(pin, n)
    if not pins.length:
        return source.unpinned(request)
    request.check_size((n if source.stop == NOTHING else pins.length) * len(pins.by_part))
    try:
        lattice = _lattice(source, pins)
    except TooLarge:
        if (drawn := source.past_limits(pins, request)) is None:
            raise
        return drawn
    edges = draw_edges(lattice, request.draws, request.rng)
    openings = Openings(lattice.symbols[edges], lattice.target[edges[:, -1]], lattice.rows)
    return source.completed(openings, pins, request)


def _lattice(source: ModelProcess, pins: Pins) -> Lattice:
    PINNED_STEPS.check(pins.length, "a pin at a negative step counts as n steps")
    process, end, given = source.stopping_process("sample"), source.stop, pins.by_part[0]
    backs = sorted(key for key in given if key < 0 and end != NOTHING)
    for key in backs:
        if given[key] == (end,):
            hint = "-1 is the last value; the end symbol at step k gives exactly k values"
            raise MmmError(f"pin {key} is the end symbol, which a sample never holds", hint=hint)
    front = Pins([{key: given[key] for key in given.keys() - backs}], pins.n) if backs else pins
    last = front.length - 1 if end != NOTHING else 0

    def steps(length: int) -> Iterator[Step]:
        if process.is_steady and not last:
            return front.steps(length)
        return (
            Step(step.allowed, process.setting(number), number >= last)
            for number, step in enumerate(front.steps(length))
        )

    def counting_back(keys: list[int]) -> Lattice | None:
        symbols = len(source.alphabets[0]) + 1
        countdown = CountdownProcess(process, end, symbols, {key: given[key] for key in keys})
        try:
            return lattice_of(countdown, steps(pins.n))
        except DeadEnd:
            return None

    if backs and (lattice := counting_back(backs)):
        return lattice
    try:
        lattice = lattice_of(process, steps(source.pinned_steps(front)), *source.exact_within)
    except DeadEnd as dead:
        raise front.impossible(dead.step) from None
    if backs:
        at = bisect.bisect_left(
            range(1, len(backs)), True, key=lambda size: not counting_back(backs[:size])
        )
        raise impossible(f"pin {backs[at]} (step {-backs[at]:,} from the end)")
    return lattice
