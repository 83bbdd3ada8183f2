"""Saying what a sequence must be like, and asking about those that are."""

from fractions import Fraction
from typing import Any

import numpy as np

from mmmlang.data.pins import options_in
from mmmlang.errors import MmmError
from mmmlang.ir.patterns import ANY_STEP, Item, OneStep, Pattern, Row
from mmmlang.models.model import Model
from mmmlang.models.requests import SampleOptions
from mmmlang.music.notation import Beats, duration_of
from mmmlang.music.notes import as_fraction
from mmmlang.registry import verb
from mmmlang.values.arguments import Count, Positive, items
from mmmlang.values.containers import is_sequence
from mmmlang.values.display import literal
from mmmlang.values.operators import native
from mmmlang.values.plain import plain_value
from mmmlang.values.table import Table
from mmmlang.verbs.reading import as_data

_LONGEST_SHOWN = 60


def _short(value: Any) -> str:
    text = literal(value)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 3] + "..."


def _items(given: Any, name: str) -> tuple[Item, ...]:
    if not (values := options_in(native(given), name)) or any(v is None for v in values):
        raise MmmError(f"{name} must be a value, or a list of one or more")
    return tuple(Item(plain_value(value)) for value in values)


def _pattern(pattern: Any) -> Pattern:
    if isinstance(pattern, str):
        from mmmlang.syntax.patterns import parse_pattern

        return parse_pattern(pattern)
    is_listed = is_sequence(pattern) and not isinstance(pattern, dict)
    steps = items(pattern, "a pattern") if is_listed else [pattern]
    name = "a step of a pattern"
    return Row(tuple(ANY_STEP if x is None else OneStep(_items(x, name)) for x in steps))


@verb
def matches(pattern: Any) -> Any:
    """A constraint for `where=`: the whole sequence fits the pattern.

    A pattern is a key of any length, such as `"c4:*:e4|g4:-c4"`. It adds `...` for any run, round
    brackets, and `?`, `+` or `{2,4}` after a step or a bracket. A list of values is a pattern too,
    with `none` for any step.

    >>> parse("[a b c] :{a=1|b=1|c=1}") |> sample(5, where=matches("c:(a:b)+"))
    ["c", "a", "b", "a", "b"]
    """
    from mmmlang.runtime.process.constraints.matches import Matches

    return Matches(_pattern(pattern)).titled(f"matches({_short(pattern)})")


@verb
def contains(pattern: Any) -> Any:
    """A constraint for `where=`: some part of the sequence fits the pattern. See `matches`.

    >>> parse("[a b] :{a=1|b=1}") |> chance(3, where=contains("a:b"))
    0.5
    """
    from mmmlang.runtime.process.constraints.contains import Contains

    return Contains(_pattern(pattern)).titled(f"contains({_short(pattern)})")


@verb
def avoids(pattern: Any) -> Any:
    """A constraint for `where=`: no part of the sequence fits the pattern. See `matches`.

    >>> parse("[a b] :{a=1|b=1}") |> sample(4, pin=["a"], where=avoids("(a:a)|(b:b)"))
    ["a", "b", "a", "b"]
    """
    from mmmlang.runtime.process.constraints.avoids import Avoids

    return Avoids(_pattern(pattern)).titled(f"avoids({_short(pattern)})")


@verb
def occurs(value: Any, least: Count | None = None, most: Count | None = None) -> Any:
    """A constraint for `where=`: a value, or any of a list, is there from `least` to `most` times.

    Either may be left out. With neither, it is there at least once.

    >>> parse("[a b] :{a=1|b=1}") |> chance(4, where=occurs("a", 2, 2))
    0.375
    """
    from mmmlang.runtime.process.constraints.occurs import Occurs

    least = int(most is None) if least is None else least
    if most is not None and most < least:
        raise MmmError(f"occurs() has least={least}, which is more than most={most}")
    title = f"occurs({_short(value)}, {least}{'' if most is None else f', {most}'})"
    return Occurs(_items(value, "what occurs"), least, most).titled(title)


def _beats_in(duration: Any) -> Fraction:
    try:
        return as_fraction(duration_of(duration)[0])
    except MmmError as error:
        hint = "fit the model to durations, or to joint values such as zip(pitches, durations)"
        raise MmmError(f"fills() needs durations: {error.message}", hint=hint) from None


@verb
def fills(beats: Beats, bar: Beats | None = None) -> Any:
    """A constraint for `where=`: durations add up to `beats`, and none crosses a bar line.

    `bar` is the beats in a bar. The sequence stops when it is full, so `n` is only a ceiling. The
    model's values are durations, or joint values with a `duration` field or with durations second.

    >>> parse("[1 2] :{1=1|2=1}") |> sample(99, pin=[2], where=fills(beats=3, bar=3))
    [2, 1]
    """
    from mmmlang.runtime.process.constraints.fills import Fills

    title = f"fills(beats={literal(beats)}{'' if bar is None else f', bar={literal(bar)}'})"
    in_a_bar = None if bar is None else as_fraction(bar)
    return Fills(as_fraction(beats), in_a_bar, _beats_in).titled(title)


@verb
def original(corpus: Any, longest: Positive = 8) -> Any:
    """A constraint for `where=`: no run of more than `longest` steps is in the corpus.

    The corpus is one sequence or several, as `fit` takes them.

    >>> parse("[a b] :{a=1|b=1}") |> sample(2, where=original("aabb", longest=1))
    ["b", "a"]
    """
    from mmmlang.runtime.process.constraints.original import Original

    return Original(as_data(Model(), corpus, to_learn=True), longest).titled(
        f"original(corpus, longest={longest})"
    )


@verb
def chance(
    model: Model,
    n: Count,
    *,
    where: Any = None,
    pin: Any = None,
    after: Any = None,
    order: Any = None,
) -> float:
    """The probability that `sample(model, n)` would meet the constraints and the pin unaided.

    >>> parse("[a b] :{a=3|b=1}") |> chance(2, where=avoids("b"))
    0.5625
    """
    from mmmlang.models.constrained import question_of

    return question_of(model.at_order(order), "chance", n, where, pin, after).chance()


@verb
def likeliest(
    model: Model,
    n: Count,
    *,
    where: Any = None,
    pin: Any = None,
    paths: Positive | None = None,
    after: Any = None,
    order: Any = None,
) -> Any:
    """The most probable sample that meets the constraints and the pin.

    `paths` gives a table of that many, best first, with the `probability` and `log_probability` of
    each as a free sample. A hidden model gives the likeliest values and states together, which
    need not be the likeliest values: a record or table of `values`, `states` and their `log_joint`.

    >>> parse("[a b] :{a=3|b=1} b:{a=1|b=9}") |> likeliest(3, where=contains("b"))
    ["a", "b", "b"]
    """
    from mmmlang.models.constrained import question_of
    from mmmlang.models.processes import Request

    question = question_of(model.at_order(order), "likeliest", n, where, pin, after)
    found, logs = question.likeliest(
        Request(n, paths or 1, SampleOptions(0, after, model.is_hidden))
    )
    columns: dict[str, Any]
    if model.is_hidden:
        columns = {"values": list(found[0]), "states": list(found[1]), "log_joint": logs}
    else:
        columns = {"values": list(found), "probability": np.exp(logs), "log_probability": logs}
    if paths is not None:
        return Table(columns)
    return {name: own[0] for name, own in columns.items()} if model.is_hidden else found[0]
