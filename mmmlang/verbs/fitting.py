"""Learning from data."""

from typing import Any, Literal

from mmmlang.data.class_labels import Labels
from mmmlang.data.folders import Folder
from mmmlang.data.weights import Weights
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.hidden.plain import HmmIR
from mmmlang.models.model import Model, Untrained, Weighted
from mmmlang.registry import verb
from mmmlang.values.arguments import Amount, Count, End, Positive, Seed, Smooth
from mmmlang.verbs.reading import as_data


@verb
def fit(
    model: Model,
    data: Any,
    *,
    seed: Seed | None = None,
    smooth: Smooth | None = None,
    symbols: Any = None,
    weights: Weights | None = None,
    skip: Count = 0,
    end: End | None = None,
    iterations: Count | None = None,
    tolerance: Amount | None = None,
    restarts: Positive | None = None,
    states: Any = None,
    labels: Labels | None = None,
    method: Literal["exact", "viterbi"] | None = None,
    fixed: Any = None,
    final: Any = None,
    unknown: End | None = None,
    prior: Literal["shares", "equal"] | None = None,
) -> Weighted[Any]:
    """A new model, learned from one sequence or a list of them.

    A model that has weights starts from them, and keeps its keys and its zeros. `data` may also
    be a folder, as `read(folder)` or as a path with a slash in it. It is read a batch at a time.
    `weights` has a number for each sequence: one of weight 3 counts as three copies of it.

    `smooth` is a count added to every weight, or "kneser-ney" for a chain. Without it a hidden
    model gets a light prior, and `smooth=0` gives the plain maximum. `symbols` lists the
    alphabet, where the data may not hold all of it. `skip` makes the first steps of each sequence
    history only, though an HMM still learns from them. `end` is as in `chain`. `final` lists the
    symbols, or an HMM's named states, that are never left; `[]` says that there are none.
    With `unknown`, a value that the model has never seen counts as that symbol, whose weights are
    learned from the rarest values.

    EM stops after `iterations`, or when the objective gains less than `tolerance`;
    `tolerance=0` runs them all. It keeps the best of `restarts` starts. `method="viterbi"` learns
    from the best path alone. `states` gives known hidden states, with none where unknown. `fixed`
    lists what to hold: "start", "transitions", "emissions", or parameters such as "variance" and
    "step.sd". `labels` gives a classifier the class of each sequence, and `prior="equal"` makes it
    ignore how common its classes are.

    >>> chain(order=1) |> fit("aab", smooth=1) |> next("b")
    {a: 0.6, b: 0.4}
    """
    given: dict[str, Any] = {"seed": seed, "smooth": smooth, "symbols": symbols, "weights": weights}
    given |= {"end": end, "final": final, "labels": labels, "prior": prior}
    given |= {"iterations": iterations, "tolerance": tolerance, "restarts": restarts}
    given |= {"states": states, "method": method, "fixed": fixed}
    options = model.options_from(given | {"skip": skip} if skip else given)
    data = as_data(model, data, to_learn=True)
    if isinstance(data, Folder) and (states is not None or labels is not None):
        data = list(data)  # to line up with those, which are in memory too
    fitted: Any = model.fitted(data, options)
    if (unknown := _unknown_of(model) if unknown is None else unknown) is not None:
        from mmmlang.models.unknown import with_unknown

        fitted = with_unknown(fitted, unknown, data, weights)
    return fitted  # type: ignore[no-any-return]


def _unknown_of(model: Any) -> Any:
    """The unknown symbol that a model was given or declared with, or that its classes' was."""
    if isinstance(model, Untrained):
        settings = model.given_settings
        return _unknown_of(settings["model"]) if "model" in settings else settings.get("unknown")
    ir = getattr(model, "ir", None)
    ir = ir.models[0] if isinstance(ir, ClassifierIR) else ir
    alphabet = ir.emissions.symbols if isinstance(ir, HmmIR) else getattr(ir, "alphabet", None)
    return None if alphabet is None else alphabet.unknown
