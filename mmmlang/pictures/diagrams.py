"""Any model as a few labelled tables of probabilities, for `plot` and for Graphviz."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from mmmlang.gestures.pipeline import Pipeline, Recogniser
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.diagram import Diagram
from mmmlang.ir.hidden.plain import Emissions, NumberEmissions, SymbolEmissions
from mmmlang.ir.pipeline import CallIR, ParameterIR, written
from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Rules
from mmmlang.models.chain.chain import Chain
from mmmlang.models.classifier import Classifier
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.factorial import Factorial
from mmmlang.models.mixture.mixed import Mixed
from mmmlang.models.mixture.table_views import table_matrix
from mmmlang.models.model import Model
from mmmlang.pictures.histories import history_diagram
from mmmlang.runtime.chains.survey import MOST_EDGES, start_of, survey
from mmmlang.runtime.mixture.network import Network
from mmmlang.values.display import cut, printable, show


def label(value: Any) -> str:
    """A value as short visible text."""
    text = printable(show(value))
    return cut(text if text.strip() else f'"{text}"', 40)


def labels(alphabet: Alphabet) -> list[str]:
    return list(map(label, alphabet.values))


@singledispatch
def diagrams_of(model: Model, verb: str) -> Iterable[Diagram]:
    """The model's main table comes first. Each kind of model registers its own."""
    raise model.cannot(verb)


@diagrams_of.register
def _classifier(model: Classifier, verb: str) -> Iterator[Diagram]:
    for name, own in model.models.items():
        for each in diagrams_of(own, verb):
            yield replace(each, title=f"{label(name)}: {each.title}")


@diagrams_of.register
def _one_chain(model: Chain, verb: str) -> Iterator[Diagram]:
    yield _chain(model)


def stages_of(model: Pipeline | Recogniser) -> list[str]:
    """Each stage as a call, with the values of the parameters filled in."""
    pipeline = model.ir.pipeline if isinstance(model, Recogniser) else model.ir

    def filled(value: Any) -> Any:
        if isinstance(value, CallIR):
            return CallIR(value.name, tuple((name, filled(own)) for name, own in value.arguments))
        return pipeline.defaults[value.name] if isinstance(value, ParameterIR) else value

    return [cut(written(filled(stage)), 120) for stage in pipeline.stages]


def from_matrix(
    title: str, rows: Sequence[str], columns: Sequence[str], axes: tuple[str, str], cells: Floats
) -> Diagram:
    row, column = np.nonzero(cells)
    return Diagram(title, rows, columns, axes, row, column, cells[row, column])


def _chain(chain: Chain) -> Diagram:
    """Its nodes are the symbols at order 1, and above that, the histories that it can reach."""
    table, names, title = chain.table, labels(chain.ir.alphabet), chain.title()
    order = table.order  # final symbols give even a chain of order 0 a step of memory
    if not order:
        return from_matrix(title, ["any"], names, ("", "next"), chain.start[None])
    seeds = start_of(table)
    if order == 1:
        seeds = np.vstack([seeds, np.arange(len(names), dtype=np.int32)[:, None]])
    found = survey(table, order, seeds, order > 1 and chain.forgets)
    if not found.complete:
        return _rules(title, chain.ir.rules, names, names, ("history", "next"))
    # The first few steps have a shorter history. They are folded into where the chain starts.
    start = np.eye(1, len(found.contexts))[0]
    for _ in range(order if chain.ir.end is None else 0):
        start = np.bincount(found.target, start[found.source] * found.chance, len(start))
    full = np.flatnonzero((found.contexts != NOTHING).all(axis=1))
    full = full[np.lexsort(found.contexts[full].T[::-1])]
    place = np.full(len(start), -1)
    place[full] = np.arange(len(full))
    kept, words = place[found.source] >= 0, [*names, "*"]
    return Diagram(
        title,
        [" ".join(words[symbol] for symbol in context) for context in found.contexts[full]],
        names,
        ("from", "to") if order == 1 else ("history", "next"),
        place[found.source[kept]],
        found.symbol[kept],
        found.chance[kept],
        place[found.target[kept]],
        start[full],
    )


def _rules(
    title: str, rules: Rules, sources: Sequence[str], targets: Sequence[str], axes: tuple[str, str]
) -> Diagram:
    """The longest rules as they were written or counted, for a table too large to work out."""

    def position(code: int) -> str:
        if code >= 0:
            return sources[code]
        symbols, negated = rules.patterns[FIRST_PATTERN - code]
        listed = "|".join(sources[symbol] for symbol in symbols)
        return f"-{listed}" if negated and listed else listed or "*"

    longest = rules.orders == rules.order
    kept: Ints = np.flatnonzero(longest[rules.owners])
    return Diagram(
        f"{title}, unsmoothed rules",
        [" ".join(map(position, key)) or "any" for key in rules.keys[longest].tolist()],
        targets,
        axes,
        (np.cumsum(longest) - 1)[rules.owners[kept]],
        rules.targets[kept],
        rules.shares()[kept],
        usage=rules.totals(rules.weights)[longest],
    )


@diagrams_of.register
def _hmm(model: Hmm, verb: str) -> Iterator[Diagram]:
    names = labels(model.ir.states)
    parts = model.ir.emissions.channels or {"": model.ir.emissions}
    notes = _emission_notes(parts)
    if model.motion is None:
        moves = model.dynamics
        edges = moves.sources, moves.targets, moves.chances, moves.targets
        yield Diagram(model.title(), names, names, ("from", "to"), *edges, moves.start, notes)
    else:
        yield history_diagram(model.title(), model.motion, names, notes)
    for name, part in parts.items():
        if isinstance(part, SymbolEmissions):
            emitted = _rules("", part.rules, names, labels(part.alphabet), ("state", "emits"))
            yield replace(emitted, title=name or "emissions", usage=None)


def _emission_notes(parts: Mapping[str, Emissions]) -> list[str]:
    """By state, where the first channel of numbers lies."""
    for name, part in parts.items():
        if isinstance(part, NumberEmissions) and not part.terms:
            noun = name or part.parameters()[0].name
            centres = part.centres.reshape(len(part.centres), -1)
            digits = 4 if centres.shape[1] == 1 else 3
            return [cut(f"{noun} " + ", ".join(f"{x:.{digits}g}" for x in c), 24) for c in centres]
    return []


def _table(
    title: str, network: Network, variable: int, table: int, rules: Rules, names: list[list[str]]
) -> Diagram:
    source, lag = int(network.source[table]), int(network.lag[table])
    rows, columns = names[source], names[variable]
    title = f"{title}, weight {network.share[table]:.2f}"
    axes = ("from", "to") if lag else ("state", "emits")
    if len(rows) * len(columns) > MOST_EDGES:
        return _rules(title, rules, rows, columns, axes)
    diagram = from_matrix(title, rows, columns, axes, table_matrix(network, variable, table))
    return replace(diagram, target=diagram.column) if source == variable else diagram


@diagrams_of.register
def _mixed(model: Mixed, verb: str) -> Iterator[Diagram]:
    names = [labels(model.ir.alphabet)]
    for index, table in enumerate(model.ir.tables):
        yield _table(f"lag {table.lag}", model.network, 0, index, table.rules, names)


@diagrams_of.register
def _factorial(model: Factorial | Coupled, verb: str) -> Iterator[Diagram]:
    """First which part follows which, with the lags added up; then every table."""
    network, parts = model.network, model.parts
    names = [labels(part.moves_over) for part in model.ir.parts]
    names += [labels(part.alphabet) for part in model.ir.parts if part.emissions]
    follows, tables = np.zeros((len(parts), len(parts))), []
    for variable, mixture in enumerate(model.mixtures):
        for index, table in enumerate(mixture, network.tables(variable).start):
            how = {0: "emits by {}", 1: "from {}"}.get(table.lag, f"from {{}} lag {table.lag}")
            title = f"{parts[model.owners[variable]]} {how.format(parts[table.source])}"
            tables.append(_table(title, network, variable, index, table.rules, names))
            if table.lag:
                follows[table.source, variable] += network.share[index]
    links = from_matrix("who leads whom", parts, parts, ("leads", "follows"), follows)
    yield replace(links, target=links.column)
    yield from tables
