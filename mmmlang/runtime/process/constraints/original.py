"""No long run of steps is in a corpus."""

from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Array, Flags, Ints, offsets_of, owners_of
from mmmlang.runtime.process.constraints.constraint import (
    Constrained,
    Constraint,
    Letters,
    LogChance,
)
from mmmlang.runtime.process.graph import END, Graph, edges_of
from mmmlang.runtime.process.process import Moves, Process, Step, TooLarge
from mmmlang.runtime.process.search import explore
from mmmlang.runtime.sequences import Sequences

# Past this, draws rule out only the runs that they meet, and a chance is refused.
RUN_STEPS = limits.Limit(2_000_000, "steps in a corpus's distinct runs, to rule them all out")


class Original(Constraint):
    def __init__(self, corpus: Any, longest: int) -> None:
        self._corpus, self._length = corpus, longest + 1

    def applied(self, process: Constrained, letters: Letters) -> Constrained:
        corpus, codes = letters.codes(self._corpus)
        if self._length > min(process.n, corpus.lengths.max(initial=0)):
            return process
        limits.DENSE.check(len(corpus.steps) * self._length, "use a smaller longest=")
        runs = _distinct(_runs_in(corpus, self._length)[0])
        return process.checking(_Copies(runs, codes, True)) if len(runs) else process


def _runs_in(data: Sequences, length: int) -> tuple[Array, Ints]:
    """Each run of known steps, packed so that it sorts as one item; and the sequence it is in."""
    owners = owners_of(data.offsets)
    firsts = np.flatnonzero(np.arange(len(owners)) + length <= data.offsets[owners + 1])
    unknown = offsets_of(data.steps < 0)
    firsts = firsts[unknown[firsts + length] == unknown[firsts]]
    runs = np.empty((len(firsts), length), ">i4")  # with the high byte first, bytes sort as numbers
    for step in range(length):
        runs[:, step] = data.steps[firsts + step]
    return runs.view(f"V{4 * length}")[:, 0], owners[firsts]


def _distinct(runs: Array) -> Array:
    runs = np.sort(runs)
    return runs[np.append(True, runs[1:] != runs[:-1])] if len(runs) else runs


class _Copies:
    def __init__(self, runs: Array, codes: Ints, is_untried: bool) -> None:
        self._runs, self._codes, self._is_untried = runs, codes, is_untried
        self._length = runs.itemsize // 4

    def _copied(self, sequences: Sequences) -> tuple[Array, Ints]:
        coded = Sequences(self._codes[sequences.steps], sequences.offsets)
        runs, owners = _runs_in(coded, self._length)
        is_copy = self._runs.take(np.searchsorted(self._runs, runs), mode="clip") == runs
        return runs[is_copy], owners[is_copy]

    def fails(self, sequences: Sequences) -> Flags:
        return np.bincount(self._copied(sequences)[1], minlength=len(sequences.lengths)) > 0

    def tightened(self, process: Constrained, failed: Sequences) -> Constrained:
        """All of a large corpus is too much, but few of its runs are likely to be met."""
        if self._is_untried and len(self._runs) * self._length <= RUN_STEPS.most:
            try:
                return self._without(self._runs, process)
            except TooLarge:
                pass
        tighter = self._without(_distinct(self._copied(failed)[0]), process)
        return tighter.checking(_Copies(self._runs, self._codes, False))

    def built_in(self, process: Constrained, log_chance: LogChance) -> Constrained:
        hint = "use part of the corpus, or count how many free samples copy from it"
        RUN_STEPS.check(len(self._runs) * self._length, hint)
        return self._without(self._runs, process)

    def _without(self, runs: Array, process: Constrained) -> Constrained:
        finder = _RunFinder(runs.view(">i4").reshape(len(runs), -1), int(self._codes.max()) + 1)
        return process._replace(graph=_Watched(process.graph, finder, self._codes).graph())


class _RunFinder:
    """Aho and Corasick's automaton, for sorted runs of one length.

    A node is the start of some run: the longest that the steps so far end in. Node 0 is empty.
    """

    def __init__(self, runs: Ints, codes: int) -> None:
        self._codes = codes
        self._links = np.zeros(0, np.int64)  # link i, from a node by a code, leads to node i + 1
        self._shorter = np.zeros(1, np.int64)  # by node: the next longest that it ends in
        nodes = np.zeros(len(runs), np.int64)
        for depth, column in enumerate(runs.T):
            links = nodes * codes + column
            is_new = np.append(True, links[1:] != links[:-1])
            self.first_copy = len(self._shorter)  # after the last round, the first whole run
            parents, own = np.divmod(links[is_new], codes)
            shorter = self.after(self._shorter[parents], own) if depth else parents
            nodes = self.first_copy + np.cumsum(is_new) - 1
            self._links = np.append(self._links, links[is_new])
            self._shorter = np.append(self._shorter, shorter)

    def after(self, nodes: Ints, codes: Ints) -> Ints:
        found, waiting = np.zeros(len(nodes), np.int64), np.arange(len(nodes))
        while len(waiting):
            links = nodes * self._codes + codes[waiting]
            at = np.searchsorted(self._links, links)
            is_linked = self._links.take(at, mode="clip") == links
            found[waiting[is_linked]] = at[is_linked] + 1
            again = ~is_linked & (nodes > 0)
            waiting, nodes = waiting[again], self._shorter[nodes[again]]
        return found


class _Watched(Process):
    """A state is one of the graph's, and a node of the finder. A symbol is the graph's edge."""

    def __init__(self, graph: Graph, finder: _RunFinder, codes: Ints) -> None:
        self._graph, self._finder, self._codes = graph, finder, codes
        first = np.flatnonzero(graph.start)
        self.start, self.weights = np.column_stack([first, first * 0]), graph.start[first]

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        graph = self._graph
        if (graph.starts[states[:, 0] + 1] - graph.starts[states[:, 0]]).sum() > room:
            return None
        edges, parent = edges_of(graph.starts, states[:, 0])
        nodes, letter = states[parent, 1].astype(np.int64), graph.letter[edges]
        nodes[letter == END] = 0
        gives = letter > END
        nodes[gives] = self._finder.after(nodes[gives], self._codes[letter[gives]])
        following = np.column_stack([graph.target[edges], nodes])
        moves = Moves(parent, graph.chance[edges], edges[:, None], following)
        return moves.only(nodes < self._finder.first_copy)

    def graph(self) -> Graph:
        """Its states keep the order of the inner graph's, which silent edges rely on."""
        inner, found = self._graph, explore(self)
        order = np.argsort(found.rows[:, 0], kind="stable")
        edges = edges_of(found.starts, order)[0]
        own = found.symbol[edges, 0]
        return Graph(
            found.start[order],
            offsets_of(np.diff(found.starts)[order]),
            np.argsort(order).astype(np.int32)[found.target[edges]],
            found.chance[edges],
            inner.letter[own],
            inner.origin[own],
            inner.letters,
            leaks=True,
        )
