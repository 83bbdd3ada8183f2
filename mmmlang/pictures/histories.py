"""The moves of an HMM that has inputs, stays or a longer memory."""

from collections.abc import Sequence

import numpy as np

from mmmlang.ir.arrays import owners_of
from mmmlang.ir.diagram import Diagram
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.transitions.contexts import ROOT
from mmmlang.runtime.transitions.motion import Motion
from mmmlang.runtime.transitions.stays import mean_length


def history_diagram(
    title: str, motion: Motion, names: Sequence[str], notes: Sequence[str]
) -> Diagram:
    """A row for each history of full length. A stay is a note, since it has no arrow."""
    graph, inputs = motion.graph, -int(motion.logits.columns.min(initial=0))
    sources, histories = owners_of(graph.starts), graph.histories
    nodes = np.flatnonzero(histories[:, 0] != NOTHING)
    nodes = nodes[np.lexsort(histories[nodes].T[::-1])]
    rows = np.full(len(histories), -1)
    rows[nodes] = np.arange(len(nodes))
    edges = np.flatnonzero(rows[sources] >= 0)
    edges = edges[np.argsort(rows[sources[edges]], kind="stable")]
    chances = motion.shares_at(np.zeros(inputs), is_start=False)[graph.entries]
    opening = rows[graph.targets[sources == ROOT]]
    said = list(notes) or [""] * len(names)
    for stay in motion.stays:
        said[stay.state] = f"{said[stay.state]} for {mean_length(stay):.3g}".strip()
    return Diagram(
        title + ", with every input 0" * bool(inputs),
        [" ".join(names[state] for state in history) for history in histories[nodes].tolist()],
        names,
        ("from", "to"),
        rows[sources[edges]],
        graph.states[graph.targets[edges]],
        chances[edges],
        rows[graph.targets[edges]],
        np.bincount(opening, chances[sources == ROOT], len(nodes)) if opening[0] >= 0 else None,
        [said[state] for state in graph.states[nodes]] if any(said) else (),
    )
