"""Hidden states as labels for steps: each step's likeliest one, and how many come out right."""

import time
from typing import Any

import numpy as np

from mmmlang.data.symbols import encode, learn_alphabet, occurring, tokens_of
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet, array_of
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.training import known_states
from mmmlang.models.labels.confusion import Report
from mmmlang.values.record import Record


def likeliest_states(shares: Any, states: Any) -> Any:
    """From posteriors in any of their shapes. `states` is a list, or a record of lists by part."""
    if isinstance(shares, dict):
        return Record({part: likeliest_states(own, states[part]) for part, own in shares.items()})
    if isinstance(shares, list):
        return [likeliest_states(own, states) for own in shares]
    return array_of(states)[np.asarray(shares).argmax(axis=-1)]


def report_on_states(model: Hmm, data: Any, states: Any) -> Report:
    """Compares the best path with the true states, at each step where those are known."""
    if states is None:
        raise MmmError("evaluate() needs the true states of an hmm's data", hint="give states=")
    began = time.perf_counter()
    sequences = model.encoder.encode(data).sequences
    found = model.inference(sequences).best_paths()[0]
    seconds = time.perf_counter() - began
    own, tokens = model.ir.states, tokens_of(states, "states")
    # A state that training never showed cannot be found, and counts as wrong.
    named = occurring(tokens)
    unseen = [value for value in named if own.find(value) is None]
    if len(unseen) == len(named):
        encode(tokens, own, "state")  # which names the first
        raise MmmError("there are no known states to evaluate on")
    labels = Alphabet((*own.values, *learn_alphabet(unseen).values)) if unseen else own
    truth = known_states(states, labels, sequences)
    assert truth is not None
    is_known = truth >= 0
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(confusion, (truth[is_known], found[is_known]), 1)
    accuracy = float(confusion.trace() / confusion.sum())
    return Report(accuracy, confusion, list(labels.values), 0, seconds)
