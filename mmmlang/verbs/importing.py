"""First-order chains from the forms in which other tools keep them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mmmlang.data.symbols import learn_alphabet
from mmmlang.data.transposed import refuse_transposed
from mmmlang.errors import MmmError, counted
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.rules import NOTHING, rules_from_entries
from mmmlang.ir.values import Value, number_in
from mmmlang.models.chain.chain import Chain
from mmmlang.registry import verb
from mmmlang.values.arguments import Items, amount, items, wrong
from mmmlang.values.display import literal
from mmmlang.values.plain import plain_value
from mmmlang.values.table import Table
from mmmlang.values.tabular.labelled import Labelled

Weights = dict[tuple[Value, Value], float]  # by (from, to)


@verb
def from_prob(triples: Any) -> Chain:
    """The chain of Max's `prob` object, from triples of from, to and weight.

    `triples` is text with commas, semicolons or line breaks between them, a list of them, or a
    table of three columns. A pair that is given again takes its later weight. A value with no
    weight out of it is final.

    >>> from_prob("1 2 3, 1 1 1, 2 1 1") |> next([1])
    {1: 0.25, 2: 0.75}
    """
    if isinstance(triples, str):
        triples = [entry for entry in re.split(r"[,;\n]", triples) if entry.strip()]
    weights: Weights = {}
    for number, entry in enumerate(items(triples, "triples"), 1):
        name = f"triple {number}"
        entry = list(entry.values()) if isinstance(entry, Mapping) else entry
        triple = entry.split() if isinstance(entry, str) else items(entry, name)
        if len(triple) != 3:
            raise MmmError(f"{name} must be from, to and weight, not {literal(triple)}")
        pair = _label(triple[0], name), _label(triple[1], name)
        weights[pair] = _weight(triple[2], f"the weight of {name}")
    return _chain(weights)


@verb
def from_matrix(matrix: Any, labels: Items | None = None) -> Chain:
    """The chain of a labelled transition matrix. Each row holds the weights out of one value.

    `matrix` is a table whose first column labels the rows, a square table whose rows are in the
    order of its columns, a record of records, or a list of rows with `labels`. A value whose row is
    empty or absent is final.

    >>> from_matrix([[1, 3], [1, 0]], ["a", "b"]) |> next("a")
    {a: 0.25, b: 0.75}
    """
    weights: Weights = {}
    sources: set[Value] = set()
    for heading, row in _rows(matrix, labels):
        source = _label(heading, f"row {len(sources) + 1}")
        name = f"row {literal(source)}"
        if source in sources:
            raise MmmError(f"the matrix has {name} twice")
        if not isinstance(row := {} if row is None else row, Mapping):
            raise wrong(name, "a record of weights", row)
        cells = {
            (source, _label(to, name)): _weight(cell or 0, f"{name}, column {literal(to)},")
            for to, cell in row.items()
        }
        sources.add(source)
        weights |= cells or {(source, source): 0.0}
    chain = _chain(weights)
    rules = chain.ir.rules
    rows = rules.keys[rules.owners, 0]
    moves = rows != NOTHING
    refuse_transposed(rows[moves], rules.targets[moves], rules.weights[moves], "the matrix")
    return chain


def _rows(matrix: Any, labels: Any) -> list[tuple[Any, Any]]:
    if isinstance(matrix, Table | Mapping) and labels is not None:
        raise MmmError("labels= does not apply to a table or record, which has its own")
    if isinstance(matrix, Mapping):
        return list(matrix.items())
    if isinstance(matrix, Table):
        if len(names := list(matrix.as_columns())) == len(matrix) and _lacks_labels(matrix, names):
            return list(zip(names, matrix, strict=True))
        return [(row.pop(next(iter(row))), row) for row in matrix]
    if labels is None and isinstance(matrix, Labelled) and isinstance(matrix.rows, tuple):
        labels = matrix.rows if matrix.rows == matrix.columns else None
    if labels is None:
        raise MmmError("a list of rows needs labels", hint='from_matrix(rows, ["a", "b"])')
    rows = [items(row, "each row") for row in items(matrix, "matrix")]
    if {len(rows), *map(len, rows)} != {len(labels)}:
        size = counted(len(labels), "label")
        raise MmmError(f"with {size}, the matrix must be {len(labels)} by {len(labels)}")
    labels = [_label(label, "labels") for label in labels]
    return [
        (label, dict(zip(labels, row, strict=True)))
        for label, row in zip(labels, rows, strict=True)
    ]


def _lacks_labels(square: Table, names: list[str]) -> bool:
    """Whether its first column holds weights, and not the names of the columns beside it."""
    first = square[names[0]]
    return first.is_numeric and not {*map(_spelled, names[1:])} <= {*first}


def _spelled(value: Any) -> Any:
    number = number_in(value) if isinstance(value, str) else None
    return value if number is None else number


def _label(label: Any, place: str) -> Value:
    if (value := plain_value(_spelled(label))) is None:
        raise MmmError(f"a value is missing in {place}")
    return value


def _weight(weight: Any, name: str) -> float:
    return float(amount(_spelled(weight), name))


def _chain(weights: Weights) -> Chain:
    if not any(weights.values()):
        raise MmmError("there is no transition with a weight above 0")
    alphabet = learn_alphabet(value for pair in weights for value in pair)
    symbol = {value: index for index, value in enumerate(alphabet.values)}
    kept = {pair: weight for pair, weight in weights.items() if weight}
    sources, targets = np.array([[symbol[value] for value in pair] for pair in kept]).T
    keys, owners = np.unique(sources, return_inverse=True)
    rules = rules_from_entries(keys[:, None], owners, targets, np.array(list(kept.values())))
    final = tuple(np.setdiff1d(np.arange(len(alphabet)), keys).tolist())
    if final:  # equal weights on every value would let a sequence start at its own end
        rules = rules_from_entries(
            np.append(NOTHING, keys)[:, None],
            np.append(np.zeros_like(keys), rules.owners + 1),
            np.append(keys, rules.targets),
            np.append(np.ones(len(keys)), rules.weights),
        )
    return Chain(ChainIR(alphabet, rules, name="imported", final=final))
