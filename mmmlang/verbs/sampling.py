"""Drawing values from a model."""

from typing import Any, get_args

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.models.chain.chain import Chain
from mmmlang.models.model import Model
from mmmlang.models.requests import SampleOptions
from mmmlang.registry import verb
from mmmlang.values.arguments import Count, Fraction, Seed, items
from mmmlang.values.containers import is_sequence
from mmmlang.values.shapes import several
from mmmlang.values.stream import Stream

_fraction = get_args(Fraction)[1]


@verb
def sample(
    model: Model,
    n: Count,
    *,
    seed: Seed | None = None,
    order: Any = None,
    after: Any = None,
    pin: Any = None,
    where: Any = None,
    count: Count | None = None,
    states: bool = False,
    inputs: Any = None,
) -> Any:
    """`n` values, or fewer if the model reaches its end symbol or gives a final one.

    `order` is a number, whole or fractional; a list, which is cycled; or a model of numbers,
    sampled once per step. `after` is a history to go on from. `count` gives that many sequences.
    `states=true` gives the values and the hidden path as a pair. `inputs` is a table with a row for
    each step, or one record for them all, for a model that depends on inputs.

    `pin` draws only from the sequences that meet it. It is a record of step: value, where 0 is the
    first step and -1 the last, or a list with `none` at the free steps. A list in place of a value
    allows any of its items. A factorial model takes a pin for each part, `{soprano: line}`, and its
    result says whether the draw was `.exact`.

    `where` draws exactly from the sequences that meet a constraint, or each of a list: `matches`,
    `contains`, `avoids`, `occurs`, `fills` or `original`. A record gives them by part or by field.
    A model with an end symbol must then reach it within `n` steps.

    >>> parse("[a b] :{a=1} a:{b=1} b:{a=1}") |> sample(4)
    ["a", "b", "a", "b"]
    >>> parse("[a b] a:{b=1} b:{a=1}") |> sample(4, pin={-1: "a"})
    ["b", "a", "b", "a"]
    """
    model, options = model.at_order(order), SampleOptions(seed, after, states, inputs)
    if where is not None and not (isinstance(where, list) and not where):
        from mmmlang.models.constrained import sample_constrained

        drawn = sample_constrained(model, n, count, options, where, pin)
    elif pin is None:
        drawn = model.drawn(n, count, options)
    else:
        from mmmlang.models.pinning import sample_pinned

        drawn = sample_pinned(model, n, count, options, pin)
    if count is None:
        return drawn
    return tuple(map(several, drawn)) if states else several(drawn)


@verb
def stream(
    model: Model,
    *,
    seed: Seed | None = None,
    order: Any = None,
    after: Any = None,
    states: bool = False,
    inputs: Any = None,
) -> Stream:
    """Endless values, one at a time. After giving an end or final symbol, it starts afresh.

    In Python it is an iterator whose `.order` may be set between steps. A script takes the next
    values with a slice, or by zipping it with a list.

    >>> stream(parse("[a b] :{a=1} a:{b=1} b:{a=1}"))[:3]
    ["a", "b", "a"]
    """
    options = SampleOptions(seed, after, states, inputs)
    return Stream.of(model.at_order(order).feed(options), order)


@verb
def blend(a: Model, b: Model, amount: Any) -> Model:
    """A chain that takes each step from `b` with probability `amount`, and otherwise from `a`.

    Symbols are matched by value. With one number, from 0 to 1, the result is an ordinary chain.
    With a list, each step has its own amount, and the last one holds after the list.

    >>> blend(parse("[a] :{a=1}"), parse("[b] :{b=1}"), 0.25) |> next([])
    {a: 0.75, b: 0.25}
    >>> blend(parse("[a] :{a=1}"), parse("[b] :{b=1}"), [0, 0, 1]) |> sample(4)
    ["a", "a", "b", "b"]
    """
    from mmmlang.models.chain.blending import Morph, blended

    if not isinstance(a, Chain) or not isinstance(b, Chain):
        raise (b if isinstance(a, Chain) else a).cannot("blend")
    if not is_sequence(amount) and not isinstance(amount, tuple):
        return blended(a, b, [_fraction(amount, "amount")])[0]
    if not (amounts := [_fraction(each, "each amount") for each in items(amount, "amount")]):
        raise MmmError("amount must list at least one number")
    return Morph(blended(a, b, [0.0, 1.0]), np.array(amounts))
