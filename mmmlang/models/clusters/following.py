"""What comes next under clusters: each one's answer, by how likely the history makes it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats
from mmmlang.ir.rates import RatesIR
from mmmlang.models.classifier import Classifier
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.values.record import Record

Answers = list[tuple[float, Mapping[Any, Any]]]  # each with its cluster's chance


def _kind_of(support: Any) -> Any:
    if isinstance(support, Alphabet):
        return support
    return "count" if support.is_whole else "angle" if support.name == "angle" else "number"


def alike_hmms(models: Sequence[Any]) -> bool:
    """Whether they emit the same kinds of thing, in the same order."""
    if not all(isinstance(model, Hmm) for model in models):
        return False
    shapes = [
        (own.names[: own.emitted], [(_kind_of(each.support), each.size) for each in own.series])
        for own in (model.layout for model in models)
    ]
    return all(shape == shapes[0] for shape in shapes)


def shares_given(clusters: Classifier, history: Any) -> Floats:
    """In continuous time a lone state is given, not scored, and so favours no cluster."""
    if isinstance(clusters.ir.models[0], RatesIR):
        is_row = isinstance(history, Mapping) and all(np.ndim(v) == 0 for v in history.values())
        if is_row or (isinstance(history, list) and len(history) == 1):
            history = None
    return clusters.shares_after(history, "history")


def mixed_answer(
    clusters: Classifier, history: Any, ask: Callable[[Any], Mapping[Any, Any]]
) -> dict[Any, Any]:
    models = list(clusters.models.values())
    alphabet = getattr(models[0].ir, "alphabet", None)
    if alphabet is None and not alike_hmms(models):
        hint = "ask one of them: model.models[predict(model, history)]"
        raise MmmError("next() mixes only clusters that have symbols, or HMMs", hint=hint)
    shares = shares_given(clusters, history).tolist()
    answers = [(share, ask(model)) for share, model in zip(shares, models, strict=True) if share]
    if alphabet is not None:
        return _mixed(answers, alphabet)
    supports, first = [series.support for series in models[0].layout.series], answers[0][1]
    if not models[0].layout.has_channels:
        return _mixed(answers, supports[0])
    return {
        name: Record(_mixed([(share, own[name]) for share, own in answers], support))
        for name, support in zip(first, supports, strict=True)
    }


def _mixed(answers: Answers, support: Any) -> dict[Any, Any]:
    if (kind := _kind_of(support)) in ("number", "angle"):
        return _moments(answers, kind == "angle")
    values = sorted({k for _, own in answers for k in own}) if kind == "count" else support.values
    return {value: sum(share * own.get(value, 0.0) for share, own in answers) for value in values}


def _moments(answers: Answers, is_angle: bool) -> dict[str, Any]:
    shares = np.array([share for share, _ in answers])
    means = np.array([own["mean"] for _, own in answers])
    variances = [np.asarray(own["variance"]) for _, own in answers]
    if is_angle:  # whose variance is 1 less the length of its mean resultant
        resultant = shares @ ((1 - np.array(variances)) * np.exp(1j * means))
        return {"mean": float(np.angle(resultant)), "variance": float(1 - abs(resultant))}
    apart = means - (mean := shares @ means)
    between = apart**2
    if any(own.ndim == 2 for own in variances):  # full covariances
        variances = [own if own.ndim == 2 else np.diag(own) for own in variances]
        between = apart[:, :, None] * apart[:, None]
    variance = np.tensordot(shares, np.array(variances) + between, 1)
    if mean.ndim:
        return {"mean": mean, "variance": variance}
    return {"mean": float(mean), "variance": float(variance)}
