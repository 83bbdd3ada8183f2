"""A smoothed chain's successors, in a size that follows its keys and not its symbols squared.

A context has an edge for each symbol that its key lists, and a silent edge for all the rest. The
rest are the gaps between those symbols in the list of the next shorter key, and then that key's own
rest. A gap is a few nodes of a binary tree over all the lists. So each symbol has exactly one way
out of each context, and no chance is found by subtracting.
"""

from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Floats, Ints, offsets_of, owners_of
from mmmlang.ir.rules import NOTHING, Rules
from mmmlang.runtime.chains.contexts import Belief, Successors
from mmmlang.runtime.chains.resolver import resolve_all
from mmmlang.runtime.chains.table import ChainTable, shorter_rules
from mmmlang.runtime.process.graph import SILENT


class _Edges(NamedTuple):
    source: Ints
    target: Ints
    weight: Floats  # in proportion to the chance, among the edges of one source
    symbol: Ints


def backed_off(rules: Rules, table: ChainTable, order: int, belief: Belief, end: int) -> Successors:
    """For a chain that has a `:` rule and forgets. `end` is what follows a final symbol."""
    lists = _Lists(rules, table, order)
    tree = _Tree(lists)
    rest_edges, rest_mass = _rests(lists, tree)
    over = _Edges(*(np.array([each]) for each in (lists.over, lists.over, 1.0, end)))
    pieces = [*_contexts(lists, rest_mass), over, *rest_edges, tree.inner_edges()]
    source, target, weight, symbol = map(np.concatenate, zip(*pieces, strict=True))
    kept = np.flatnonzero(weight > 0)
    kept = kept[np.argsort(source[kept], kind="stable")]
    source, weight, size = source[kept], weight[kept], tree.first_state + tree.leaves
    return Successors(
        np.bincount(lists.states_of(belief.contexts), belief.weights, size),
        offsets_of(np.bincount(source, minlength=size)),
        target[kept],
        weight / np.bincount(source, weight)[source],
        symbol[kept],
    )


class _Lists:
    """The symbols that each key lists, as entries that ascend by key and then by symbol.

    A key lists those with a weight, those that make a longer key of it, and all that a key lists
    which backs off to it. State r is key r as the end of a longer history, and state `keys + r` is
    the key as the whole of it. Then come `over`, for after a final symbol, and each key's rest.
    """

    def __init__(self, rules: Rules, table: ChainTable, order: int) -> None:
        self.table, self.order, self.keys, self.depth = table, order, len(rules), rules.orders
        self.shorter, symbols = shorter_rules(rules, table.tree), table.symbols
        self.over = 2 * self.keys
        self.rest_state = self.over + 1 + np.argsort(np.argsort(-self.depth, kind="stable"))

        root = int(np.flatnonzero(self.depth == 0)[0])
        longer = np.flatnonzero((self.depth > 0) & (self.depth <= order))
        stems = resolve_all(table.tree, rules.keys[longer, :-1], rules.order)
        extensions = stems * symbols + rules.keys[longer, -1]
        weighted = (rules.owners.astype(np.int64) * symbols + rules.targets)[
            self.depth[rules.owners] <= order
        ]
        codes = np.concatenate([weighted, extensions, root * symbols + np.arange(symbols)])
        for depth in range(order, 0, -1):
            key, symbol = np.divmod(codes[self.depth[codes // symbols] == depth], symbols)
            codes = np.union1d(codes, self.shorter[key] * symbols + symbol)
        self.key, self.symbol = np.divmod(codes, symbols)
        self.starts = offsets_of(np.bincount(self.key, minlength=self.keys))
        # The same symbol's entry in the next shorter key, and the key that it makes of this one.
        self.below = np.searchsorted(codes, self.shorter[self.key] * symbols + self.symbol)
        self.longer = np.full(len(codes), -1)
        self.longer[np.searchsorted(codes, extensions)] = longer

        self._stored = owners_of(table.starts) * symbols + table.targets
        self.lower_chance = np.full(len(codes), 1 / symbols)  # when a longer key backs off to it
        self.following = np.full(len(codes), root)
        for depth in range(order + 1):
            at = np.flatnonzero(self.depth[self.key] == depth)
            if table.lower:
                self.lower_chance[at] = self.chances(at, table.lower)
            made = self.longer[at] + self.keys * (depth + 1 == order)
            self.following[at] = np.where(self.longer[at] < 0, self.following[self.below[at]], made)
            if not depth:
                self.following[at] = np.where(self.longer[at] < 0, root, made)
        if len(table.stay):
            is_final = table.stay[self.symbol] >= 0
            self.following[is_final], self.longer[is_final] = self.over, -1

    def chances(self, entries: Ints, shift: int) -> Floats:
        """Each entry's whole chance, in the row that is `shift` past its key's."""
        table, rows = self.table, self.key[entries] + shift
        wanted = rows * table.symbols + self.symbol[entries]
        at = np.searchsorted(self._stored, wanted)
        own = np.where(self._stored[at] == wanted, table.mass[at], 0.0)
        is_root = self.depth[self.key[entries]] == 0
        below = np.where(is_root, 1 / table.symbols, self.lower_chance[self.below[entries]])
        return np.asarray(own + table.rest[rows] * below)

    def states_of(self, contexts: Ints) -> Ints:
        keys = resolve_all(self.table.tree, contexts, self.order)
        is_whole = self.depth[keys] == (contexts[:, -self.order :] != NOTHING).sum(axis=1)
        states = keys + self.keys * is_whole
        if len(self.table.stay):
            states[self.table.stay[contexts[:, -1]] >= 0] = self.over
        return np.asarray(states)


class _Tree:
    """Over the entries of the keys that others back off to. Node i holds nodes 2i and 2i + 1."""

    def __init__(self, lists: _Lists) -> None:
        is_leaf = lists.depth[lists.key] < lists.order
        self._lists, self._entries = lists, np.flatnonzero(is_leaf)
        self.leaves, self.first_state = len(self._entries), lists.over + 1 + lists.keys
        self.place = offsets_of(is_leaf)  # by entry: how many leaves come before it
        self._mass = np.append(np.zeros(self.leaves), lists.lower_chance[self._entries])
        last = self.leaves
        while last > 1:
            nodes = np.arange((last + 1) // 2, last)
            self._mass[nodes] = self._mass[2 * nodes] + self._mass[2 * nodes + 1]
            last = int(nodes[0])

    def _edges(self, source: Ints, nodes: Ints) -> _Edges:
        """An edge to a leaf gives its symbol at once."""
        is_leaf, entries = nodes >= self.leaves, self._entries[nodes - self.leaves]
        target = np.where(is_leaf, self._lists.following[entries], self.first_state + nodes)
        symbol = np.where(is_leaf, self._lists.symbol[entries], SILENT)
        return _Edges(source, target, self._mass[nodes], symbol)

    def inner_edges(self) -> _Edges:
        nodes = np.arange(2, 2 * self.leaves)
        return self._edges(self.first_state + nodes // 2, nodes)

    def covering(self, source: Ints, first: Ints, last: Ints) -> _Edges:
        """Edges from each source to the few nodes that hold just the entries `first:last`."""
        low, high = self.place[first] + self.leaves, self.place[last] + self.leaves
        sources, nodes = [source[:0]], [low[:0]]
        while (left := low < high).any():
            source, low, high = source[left], low[left], high[left]
            sources += [source[low % 2 == 1], source[high % 2 == 1]]
            nodes += [low[low % 2 == 1], high[high % 2 == 1] - 1]
            low, high = (low + 1) // 2, high // 2
        return self._edges(np.concatenate(sources), np.concatenate(nodes))


def _rests(lists: _Lists, tree: _Tree) -> tuple[list[_Edges], Floats]:
    """The edges of each key's rest, and by key, the shorter key's chance of giving any of it."""
    pieces, mass, table = [], np.zeros(lists.keys), lists.table
    for depth in range(1, lists.order + 1):
        keys = np.flatnonzero(lists.depth == depth)
        entries, shorter = np.flatnonzero(lists.depth[lists.key] == depth), lists.shorter[keys]
        # A gap comes before each entry, and one more after a key's last.
        owners, below = lists.key[entries], lists.below[entries]
        is_first = entries == lists.starts[owners]
        begins = np.where(
            is_first, lists.starts[lists.shorter[owners]], lists.below[entries - 1] + 1
        )
        gaps = tree.covering(
            np.append(owners, keys),
            np.append(begins, lists.below[lists.starts[keys + 1] - 1] + 1),
            np.append(below, lists.starts[shorter + 1]),
        )
        beyond = mass[shorter] * (table.rest[shorter + table.lower] if table.lower else 1.0)
        mass += np.bincount(gaps.source, gaps.weight, lists.keys)
        mass[keys] += beyond
        states, silent = lists.rest_state, np.full(len(keys), SILENT)
        pieces.append(gaps._replace(source=states[gaps.source]))
        pieces.append(_Edges(states[keys], states[shorter], beyond, silent))
    return pieces, mass


def _contexts(lists: _Lists, rest_mass: Floats) -> list[_Edges]:
    pieces = []
    for is_whole in (False, True):
        shift, first = (0, lists.keys) if is_whole else (lists.table.lower, 0)
        is_used = lists.depth < lists.order + is_whole
        keys, entries = np.flatnonzero(is_used), np.flatnonzero(is_used[lists.key])
        following, longer = lists.following[entries], lists.longer[entries]
        if is_whole:
            following = np.where(longer < 0, following, lists.keys + longer)
        chances = lists.chances(entries, shift)
        pieces.append(_Edges(first + lists.key[entries], following, chances, lists.symbol[entries]))
        rest = lists.table.rest[keys + shift] * rest_mass[keys]
        pieces.append(
            _Edges(first + keys, lists.rest_state[keys], rest, np.full(len(keys), SILENT))
        )
    return pieces
