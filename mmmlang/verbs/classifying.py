"""Telling classes of sequences apart."""

from typing import Any

from mmmlang.data.class_labels import listed_labels
from mmmlang.models.classifier import UntrainedClassifier, report_on
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.labels.confusion import Report
from mmmlang.models.labels.labelling import Labeller, winners
from mmmlang.models.model import Model
from mmmlang.models.tagging import report_on_states
from mmmlang.registry import verb
from mmmlang.values.arguments import Positive, refuse_others
from mmmlang.values.display import show
from mmmlang.values.record import Record
from mmmlang.values.table import Table
from mmmlang.verbs.reading import as_data


@verb
def classify(model: Model) -> Model:
    """A classifier to fit with `labels=`: one copy of `model` for each label.

    The classes share one alphabet, and `smooth` is 0.1 unless `fit` is given another. In a folder,
    each subfolder is a class. A class counts as being as common as it was in training, unless `fit`
    is given `prior="equal"`.

    >>> (classify(chain()) |> fit(["abab", "aabb"], labels=["fast", "slow"])).labels
    ["fast", "slow"]
    """
    return UntrainedClassifier(model)


@verb
def cluster(model: Model, k: Positive) -> Model:
    """A classifier to fit without labels: `k` copies of `model`, each with its own start.

    Each whole sequence belongs to one cluster. They are numbered from 0, largest first. `predict`
    gives a sequence's cluster, and `score`, `sample` and `compare` take them as one mixture.

    >>> cluster(chain(), 2) |> fit(["aaaa", "abab", "aaaa"], seed=1) |> predict(["aaa", "aba"])
    [0, 1]
    """
    from mmmlang.models.clusters.clusters import UntrainedClusters

    return UntrainedClusters(model, k)


def _labeller(model: Model, name: str) -> Labeller:
    if not isinstance(model, Labeller):
        error = model.cannot(name)
        error.hint = error.hint or "for labels, fit classify(model); for a forecast, use next()"
        raise error
    return model


@verb
def predict(model: Model, data: Any, *, scores: bool = False) -> Any:
    """The most probable label: one for a single item, or a list for several.

    The label is none where the best are tied or all are impossible. `scores=true` gives a table
    with the `label` and each class's score, or for a single item, one such row. A score is the
    log-likelihood, plus the log of the class's share where the shares differ.

    >>> classify(chain()) |> fit(["abab", "aabb"], labels=["fast", "slow"]) |> predict("baba")
    "fast"
    """
    labeller = _labeller(model, "predict")
    found, single = labeller.class_scores(as_data(model, data))
    names = labeller.label_alphabet.values
    labels = [names[code] if code >= 0 else None for code in winners(found).tolist()]
    if not scores:
        return labels[0] if single else labels
    titles = [f"score {name}" if name == "label" else show(name) for name in names]
    table = Table({"label": labels, **dict(zip(titles, found.T, strict=True))})
    return Record(table[0]) if single else table


@verb
def evaluate(model: Model, data: Any, labels: Any = None, *, states: Any = None) -> Report:
    """A report on labelled data: `.accuracy`, `.confusion`, `.labels`, `.undecided` and `.seconds`.

    The confusion matrix has a row for each true label and a column for each predicted one. An item
    that gets no label counts as wrong.

    An HMM is judged step by step: its best path against the true `states`, given in the shape of
    the data with none where unknown.

    >>> evaluate(fit(classify(chain()), ["abab", "aabb"], labels=[1, 2]), ["baba"], [1]).accuracy
    1
    """
    if isinstance(model, Hmm):
        refuse_others({"labels": labels if states is not None else None}, (), "an hmm with states=")
        return report_on_states(model, as_data(model, data), labels if states is None else states)
    refuse_others({"states": states}, (), model.noun)
    labels = None if labels is None else listed_labels(labels)
    return report_on(_labeller(model, "evaluate"), as_data(model, data), labels)
