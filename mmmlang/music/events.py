"""Notes as joint values: (pitch, duration), then a velocity, a place in the bar, or both."""

from collections.abc import Iterable, Iterator
from typing import Any

from mmmlang.music.notation import DEFAULT_VELOCITY, duration_of
from mmmlang.music.notes import tidy
from mmmlang.music.theory.meters import Meter, Place, place_named
from mmmlang.music.theory.spelling import REST


def is_event(value: Any) -> bool:
    if not isinstance(value, tuple):
        return False
    return len(value) in (2, 3) or (len(value) == 4 and place_named(value[3]) is not None)


def in_place(
    events: Iterable[tuple[Any, ...]], meters: dict[float, Meter]
) -> Iterator[tuple[Any, Any, Any]]:
    """Each as (pitch, duration, velocity), after any rest that it needs to fall on its place.

    `meters` gains the meters that the places name, by beat.
    """
    now, since, meter = 0.0, 0.0, None
    untimed: list[Any] = []  # events without places never need their durations read here
    for event in events:
        place = place_named(event[-1]) if len(event) > 2 else None
        pitch, duration, velocity = (*(event[:-1] if place else event), DEFAULT_VELOCITY)[:3]
        if place:
            now += sum(duration_of(each)[0] for each in untimed)
            untimed.clear()
            wait = 0.0
            if place.meter != meter:  # the old meter's bar is finished first
                wait = Place(0, meter).wait_from(now - since) if meter else 0.0
                since, meter = (now + wait if meter else 0.0), place.meter
                meters[tidy(since)] = meter
            if wait := wait + place.wait_from(now + wait - since):
                yield REST, tidy(wait), velocity
                now += wait
        untimed.append(duration)
        yield pitch, duration, velocity
