"""One model for each label; the model that scores a sequence highest gives its label."""

import operator
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.data.encoders import Encoder
from mmmlang.data.folders import Folder, Parsed, learn_symbols
from mmmlang.data.parts import learn_parts
from mmmlang.data.symbols import lone_value_listed
from mmmlang.data.weights import weights_for
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.pipeline import PipelineIR
from mmmlang.ir.values import Value
from mmmlang.models.hmm.making import UntrainedHmm
from mmmlang.models.kinds import holds, model_of
from mmmlang.models.labels.confusion import Report
from mmmlang.models.labels.labelling import Labeller, label_codes, winners
from mmmlang.models.mixture.coupling import UntrainedCoupled
from mmmlang.models.model import Model, Untrained, Weighted
from mmmlang.models.parameters import count_parameters, parameters_of
from mmmlang.models.requests import SampleOptions, Scores, Training
from mmmlang.runtime.clusters.mixing import memberships
from mmmlang.runtime.execution.side_by_side import (
    Work,
    side_by_side,
)
from mmmlang.values.arguments import items, wrong
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.display import show
from mmmlang.values.fields import internal
from mmmlang.values.frames import plain_data
from mmmlang.values.output.progress import progress
from mmmlang.values.record import Record
from mmmlang.values.seeds import generator
from mmmlang.values.shapes import Several, Steps

SMOOTH = 0.1  # without it, one unseen step rules a class out


@dataclass(frozen=True, kw_only=True)
class ClassifierOptions:
    seed: int | None = None
    labels: Any = None
    prior: str | None = None
    states: Any = None
    weights: Floats | None = None
    for_models: Mapping[str, Any] = field(default_factory=dict)  # each class's model checks these

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "ClassifierOptions":
        others = {name: value for name, value in given.items() if value is not None}
        names = ("seed", "labels", "prior", "states", "weights")
        own = {name: others.pop(name, None) for name in names}
        return cls(**own, for_models=others)


def report_on(model: Labeller, data: Any, labels: Any) -> Report:
    began = time.perf_counter()
    if labels is not None and len(labels) > 1 and isinstance(model, Classifier):
        data = data if isinstance(data, Folder) else each_sequence(data)
    scores = model.class_scores(data)[0]
    seconds, found = time.perf_counter() - began, winners(scores)
    if not len(found):
        raise MmmError("there is nothing to evaluate")
    labels = model.own_labels(data) if labels is None else labels
    alphabet, truth = label_codes(labels, len(found), model.label_alphabet)
    confusion = np.zeros((len(alphabet), len(alphabet)), np.int64)
    np.add.at(confusion, (truth[found >= 0], found[found >= 0]), 1)
    return Report(
        float(np.mean(found == truth)),
        confusion,
        list(alphabet.values),
        int((found < 0).sum()),
        seconds,
    )


@holds("classifier")
class Classifier(Labeller, Weighted[ClassifierIR]):
    def __init__(self, ir: ClassifierIR, training: Training | None = None) -> None:
        super().__init__(ir, training)
        self.label_alphabet = ir.labels

    @property
    def labels(self) -> list[Value]:
        return list(self.ir.labels.values)

    @property
    def shares(self) -> Record:
        """Label -> how common it is taken to be, before the data is seen."""
        weights = np.array(self.ir.shares or [1.0] * len(self.labels))
        return Record(zip(self.labels, (weights / weights.sum()).tolist(), strict=True))

    @cached_property
    def models(self) -> Record:
        """Label -> its model."""
        return Record(zip(self.labels, map(model_of, self.ir.models), strict=True))

    def class_scores(self, data: Any) -> tuple[Floats, bool]:
        if isinstance(data, Folder):
            return np.vstack([found for found, _ in Parsed(data).each(self.class_scores)]), False
        models = list(self.models.values())
        data = self.as_sequences(data)
        scores = np.column_stack([model.scores(data, 0).log_likelihood for model in models])
        if self.ir.shares:
            scores += np.log(list(self.shares.values()))
        return scores, len(scores) == 1 and models[0].encoder.encode(data)[1]

    @internal
    def encoder(self) -> Encoder:
        encoder: Encoder = next(iter(self.models.values())).encoder
        return encoder

    def as_sequences(self, data: Any) -> Any:
        alphabet, data = getattr(self.ir.models[0], "alphabet", None), plain_data(data)
        if isinstance(data, list) and alphabet is not None and _are_words_to_spell(data, alphabet):
            return Several(map(list, data))
        return data

    def memberships(self, data: Any) -> tuple[Floats, Floats]:
        """Each sequence's log chance, whatever its class; and class x sequence, its shares."""
        found = self.class_scores(data)[0].T
        return memberships(found if self.ir.shares else found - np.log(len(found)))

    def scores(self, data: Any, skip: int) -> Scores:
        """Of the mixture of the classes, in their shares."""
        data, models = self.as_sequences(data), self.models.values()
        each = [model.scores(data, skip) for model in models]
        joint = np.array([own.log_likelihood for own in each])
        joint += np.log(list(self.shares.values()))[:, None]
        return Scores(memberships(joint)[0], each[0].count_steps)

    def shares_after(self, history: Any, name: str) -> Floats:
        """How likely each class is, given the start of a sequence."""
        if history is None or not operator.length_hint(history, 1):
            return np.array(list(self.shares.values()))
        if (alphabet := getattr(self.ir.models[0], "alphabet", None)) is not None:
            history = lone_value_listed(history, alphabet)
        history = list(history) if isinstance(history, str) else history
        logs, members = self.memberships(Several([history]))
        if logs[0] == -np.inf:
            raise MmmError(f"{name} is impossible in every class")
        return members[:, 0]

    def drawn(self, n: int, count: int | None, options: SampleOptions) -> Any:
        """Each sequence from one class. With `states`, the classes too."""
        rng, shares = generator(options.seed), self.shares_after(options.after, "after")
        limits.SAMPLE.check(count or 0)
        codes = rng.choice(len(shares), 1 if count is None else count, p=shares)
        drawn: list[Any] = [None] * len(codes)
        for code, model in enumerate(self.models.values()):
            if places := np.flatnonzero(codes == code).tolist():
                own = options._replace(seed=int(rng.integers(1 << 62)), states=False)
                for place, sequence in zip(places, model.drawn(n, len(places), own), strict=True):
                    drawn[place] = sequence
        if count is None:
            return (drawn[0], self.labels[codes[0]]) if options.states else drawn[0]
        is_even = all(isinstance(own, np.ndarray) and len(own) == n for own in drawn)
        together = np.array(drawn) if drawn and is_even else drawn
        return (together, self.ir.labels.values_of(codes)) if options.states else together

    def own_labels(self, data: Any) -> Any:
        return data.sequence_classes() if isinstance(data, Folder) else None

    def options_from(self, given: Mapping[str, Any]) -> ClassifierOptions:
        return ClassifierOptions.of(given)

    def fitted(self, data: Any, options: ClassifierOptions) -> "Classifier":
        classes = _classes_in(data, options, self.ir.labels)
        return fit_classes(list(self.models.values()), classes, options)


def _are_words_to_spell(data: list[Any], alphabet: Alphabet) -> bool:
    """To a model of letters, a list of words is several sequences, as it was in `fit`."""
    if isinstance(data, Steps) or not all(isinstance(item, str) for item in data):
        return False
    return any(len(item) != 1 and alphabet.find(item) is None for item in data) and (
        sum(not isinstance(value, str) or len(value) != 1 for value in alphabet.values) <= 1
    )


def each_sequence(data: Any) -> list[Any]:
    data = plain_data(data)
    if isinstance(data, str) or columns_of(data) is not None:
        raise wrong("data", "a list of sequences", data, "group(table, by) makes one of a table")
    listed = list(data) if isinstance(data, np.ndarray) and data.ndim > 1 else items(data, "data")
    sequences = [list(item) if isinstance(item, str | tuple) else item for item in listed]
    for item in sequences:
        if not is_sequence(item):
            raise wrong("each item of data", "a sequence", item)
    return Several(sequences)


class Classes(NamedTuple):
    labels: Alphabet
    data: list[Any]  # for each label, its sequences or its folder
    states: list[Any]  # and their known states, or None
    weights: list[Floats] | None = None


def classes_of(
    labels: Alphabet, codes: Ints, sequences: Sequence[Any], known: Sequence[Any] | None = None
) -> Classes:
    members = [np.flatnonzero(codes == code).tolist() for code in range(len(labels))]
    data, states = (
        [each and Several(each[at] for at in own) for own in members] for each in (sequences, known)
    )
    return Classes(labels, data, states)


def _classes_in(data: Any, options: ClassifierOptions, labels: Alphabet | None = None) -> Classes:
    if isinstance(data, Folder) and options.weights is not None:
        data, options = list(data), replace(options, labels=data.sequence_classes())
    if isinstance(data, Folder):
        folders = data.by_class()
        labels, codes = label_codes(list(folders), len(folders), labels)
        by_code = dict(zip(codes.tolist(), folders.values(), strict=True))
        own: list[Any] = [by_code.get(code, []) for code in range(len(labels))]
        return Classes(labels, own, [None] * len(labels))
    sequences = each_sequence(data)
    labelled = label_codes(options.labels, len(sequences), labels)
    known = None if options.states is None else each_sequence(options.states)
    if known is not None and len(known) != len(sequences):
        raise MmmError("states must have one list for each sequence")
    classes = classes_of(*labelled, sequences, known)
    if options.weights is None:
        return classes
    weights = weights_for(options.weights, len(sequences))
    return classes._replace(weights=[weights[labelled[1] == k] for k in range(len(classes.data))])


def _fit_class(job: tuple[Value, Model, Any, Any]) -> Model:
    label, template, data, options = job
    try:
        return template.fitted(data, options)
    except MmmError as error:
        raise MmmError(f"{error.message}, in class {label!r}", hint=error.hint) from None


def _size(sequence: Any) -> int:
    columns = columns_of(sequence)
    return sum(map(operator.length_hint, columns.values())) if columns else len(sequence)


def _shares_of(classes: Classes) -> tuple[float, ...]:
    """How many sequences each class has, unless all have as many."""
    sizes = tuple(float(sum(1 for _ in own)) for own in classes.data)
    if classes.weights is not None:
        sizes = tuple(float(own.sum()) for own in classes.weights)
    return sizes if len(set(sizes)) > 1 else ()


def fit_classes(
    templates: Sequence[Model], classes: Classes, options: ClassifierOptions
) -> Classifier:
    labels, rng, models = classes.labels, generator(options.seed), list[Model]()
    # A symbol that one class happens never to leave must not rule that class out.
    finds_no_final = {"final": list[Value]()} if options.for_models.get("smooth") == 0 else {}
    own_options = []
    for code, template in enumerate(templates):
        given = {
            "states": classes.states[code],
            "weights": classes.weights and classes.weights[code],
        }
        given |= {"smooth": SMOOTH} if hasattr(template.fit_options, "smooth") else {}
        given |= finds_no_final if hasattr(template.fit_options, "final") else {}
        given |= {**options.for_models, "seed": int(rng.integers(1 << 62))}
        own_options.append(template.options_from(given))
    jobs = list(zip(labels.values, templates, classes.data, own_options, strict=True))
    # A folder stays here, where its files are, and spreads its own shards.
    steps = sum(sum(map(_size, own)) for own in classes.data if isinstance(own, list))
    with progress("fitting each class", len(labels)) as advance:
        for model in side_by_side(
            Work.PORTABLE, _fit_class, jobs, steps * templates[0].seconds_to_fit_a_step
        ):
            advance(show(labels.values[len(models)]))
            models.append(model)
    fitted = [model for model in models if isinstance(model, Weighted)]
    trainings = [model.training for model in fitted if model.training]
    training = Training(
        np.zeros(0), all(t.converged for t in trainings), all(t.exact for t in trainings)
    )
    shares = () if options.prior == "equal" else _shares_of(classes)
    classifier = Classifier(
        ClassifierIR(labels, tuple(model.ir for model in fitted), "learned", shares), training
    )
    vars(classifier)["models"] = Record(zip(labels.values, fitted, strict=True))
    return classifier


def require_sequence_model(model: Model) -> None:
    is_pipeline = isinstance(getattr(model, "ir", None), PipelineIR)
    if is_pipeline or isinstance(model, Labeller) or hasattr(model, "template"):
        raise wrong("model", "a chain, hmm, mixed or factorial model", model)


class UntrainedClassifier(Untrained):
    def __init__(self, model: Model) -> None:
        require_sequence_model(model)
        super().__init__("classify", model=model)
        self.template = model

    def options_from(self, given: Mapping[str, Any]) -> ClassifierOptions:
        return ClassifierOptions.of(given)

    def fitted(self, data: Any, options: ClassifierOptions) -> Classifier:
        data = data if isinstance(data, Folder) else each_sequence(data)
        classes = _classes_in(data, options)
        template, symbols = self.template, options.for_models.get("symbols")
        # Every class must emit the same kind of thing.
        if isinstance(template, UntrainedHmm | UntrainedCoupled):
            template = template.suited_to(data, symbols)
        if symbols is None:
            shared = {**options.for_models, "symbols": _shared_symbols(template, data)}
            options = replace(options, for_models=shared)
        return fit_classes([template] * len(classes.labels), classes, options)


def _shared_symbols(template: Model, data: Any) -> Any:
    """Every class gets the whole alphabet, or their scores could not be compared."""
    if isinstance(template, Weighted) or getattr(template, "emit", "symbols") != "symbols":
        return None
    if getattr(template, "has_parts", False):
        return {name: list(own.values) for name, own in learn_parts(data, None)[0].items()}
    return list(learn_symbols(data, None, None)[0].values)


@count_parameters.register
def _count(model: Classifier, only_nonzero: bool) -> int:
    return sum(parameters_of(own, only_nonzero) for own in model.models.values())
