"""Making models."""

from typing import Any

from mmmlang.data.weights import Weights
from mmmlang.errors import Source
from mmmlang.models.chain.analysis import analysis_of
from mmmlang.models.chain.chain import Chain, UntrainedChain
from mmmlang.models.kinds import model_of
from mmmlang.models.model import Model, Weighted
from mmmlang.registry import verb
from mmmlang.values.arguments import Count, End, ModelOrder
from mmmlang.verbs.reading import as_data


@verb
def parse(source: str) -> Weighted[Any]:
    """The model that a transition string, or one declaration, describes.

    >>> parse("a{x} b{y} :{a=3|b=1} a:{b=1}")
    a{x}b{y}:{a=3|b=1}a:{b=1}
    """
    from mmmlang.compiler.declarations import compile_model  # Lark is slow to import

    model: Weighted[Any] = model_of(compile_model(Source("<string>", source)))
    return model


@verb
def chain(order: ModelOrder = 1, end: End | None = None, *, unknown: End | None = None) -> Model:
    """A Markov chain to fit.

    With `end`, that symbol follows every sequence and stands for the history before it, so that
    starts and endings are learned. Without it or smoothing, a symbol that ends two or more
    sequences and is never left is final: the chain stays there, and a sample stops.
    `unknown` is as in `fit`.

    >>> chain(order=1) |> fit("abab") |> next("a")
    {a: 0, b: 1}
    """
    return UntrainedChain(order, end).allowing(unknown)


@verb
def update(model: Model, data: Any, *, weights: Weights | None = None) -> Chain:
    """A chain that has counted more sequences, with any new symbols, and without the old data.

    Its weights are taken as counts. `weights` is as in `fit`.

    >>> chain(order=1) |> fit("aab") |> update("ac") |> next("a") |> round(2)
    {a: 0.33, b: 0.33, c: 0.33}
    """
    from mmmlang.models.chain.updating import updated

    if not isinstance(model, Chain):
        error = model.cannot("update")
        error.hint = error.hint or "only a chain keeps its counts; fit this to all the data"
        raise error
    return updated(model, as_data(model, data, to_learn=True), weights)


@verb
def analyze(values: Any, order: Count = 1) -> Chain:
    """The chain that athenaCL's AUma gives: counts that wrap from the last value to the first.

    >>> analyze(["do", "re", "do"], 1)
    a{do}b{re}:{a=2|b=1}a:{a=1|b=1}b:{a=1}
    """
    return Chain(analysis_of(values, order))
