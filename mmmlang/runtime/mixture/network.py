"""Variables that each follow a mixture of tables, packed into arrays.

A mixed model has one variable and a factorial model one for each part. A hidden model has its
states first, and then what they emit, through tables of lag 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Flags, Floats, Ints, offsets_of
from mmmlang.ir.mixture import Mixture
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.chains.resolver import NO_RULE, locate, rule_by_source
from mmmlang.runtime.execution.jit import fast, lean
from mmmlang.runtime.sequences import Sequences


class Network(NamedTuple):
    """Row r gives `mass` to the targets it lists, and spreads its `rest` evenly over all."""

    sizes: Ints  # by variable
    table_starts: Ints
    source: Ints  # by table
    lag: Ints
    share: Floats
    row_starts: Ints  # table k uses the row `row_of[row_starts[k] + 1 + symbol]`
    row_of: Ints
    starts: Ints  # by row
    rest: Floats
    targets: Ints
    mass: Floats
    cumulative: Floats
    end: int  # the symbol that ends a sequence and stands before it, or NOTHING
    final: Flags  # variables x symbols: those never left. NOTHING indexes a last column of False
    stops: bool  # whether a final symbol also ends the sequence, as in a mixed model

    def tables(self, variable: int) -> slice:
        return slice(int(self.table_starts[variable]), int(self.table_starts[variable + 1]))

    def is_over(self, history: Ints) -> bool:
        """Whether a final symbol has ended the sequence."""
        return self.stops and bool(self.final[0, history[-1, 0]])

    @property
    def memory(self) -> int:
        return int(self.lag.max())


def shares_of(tables: Mixture) -> Floats:
    weights = np.array([table.weight for table in tables])
    weights /= weights.max()
    return np.asarray(weights / weights.sum())


def network_of(
    mixtures: Sequence[Mixture],
    sizes: Sequence[int],
    smooth: float = 0.0,
    end: int | None = None,
    final: Sequence[Sequence[int]] = (),
    stops: bool = False,
) -> Network:
    row_of, targets, masses, sums = [], [], [], []
    row_sizes, rests = [np.zeros(1, np.int64)], [np.ones(1)]
    rows = 1  # row 0 is equal weights
    for tables, size in zip(mixtures, sizes, strict=True):
        for table in tables:
            rules, lengths = table.rules, np.diff(table.rules.starts)
            found = rule_by_source(rules, sizes[table.source])
            row_of.append(np.where(found == NO_RULE, 0, found + rows))
            rows += len(rules)
            shares = rules.shares()
            with np.errstate(over="ignore", divide="ignore"):
                ratio = (
                    rules.totals(rules.weights / size) / smooth
                    if smooth
                    else np.full(len(rules), np.inf)
                )
                rests.append(1 / (1 + ratio))
                masses.append(shares * np.repeat(1 / (1 + 1 / ratio), lengths))
            running = np.cumsum(shares)
            sums.append(running - np.repeat((running - shares)[rules.starts[:-1]], lengths))
            row_sizes.append(lengths)
            targets.append(rules.targets)
    is_final = np.zeros((len(sizes), max(sizes) + 1), np.bool_)
    for variable, own in enumerate(final):
        is_final[variable, list(own)] = True
    every = [table for tables in mixtures for table in tables]
    return Network(
        np.array(sizes),
        offsets_of([len(tables) for tables in mixtures]),
        np.array([table.source for table in every]),
        np.array([table.lag for table in every]),
        np.concatenate([shares_of(tables) for tables in mixtures]),
        offsets_of([len(each) for each in row_of]),
        np.concatenate(row_of),
        offsets_of(np.concatenate(row_sizes)),
        np.concatenate(rests),
        np.concatenate(targets),
        np.concatenate(masses),
        np.concatenate(sums),
        NOTHING if end is None else end,
        is_final,
        stops and bool(is_final.any()),
    )


def looked_at(data: Sequences, sources: Ints, lags: Ints, end: int) -> Ints:
    """Steps x tables: the symbol that each table looks at. `data.steps` is steps x variables."""
    seen = np.empty((len(data.steps), len(lags)), np.int32)
    for column, (source, lag) in enumerate(zip(sources.tolist(), lags.tolist(), strict=True)):
        seen[lag:, column] = data.steps[: max(0, len(seen) - lag), source]
        seen[data.heads(lag)[0] if len(data.offsets) > 2 else slice(lag), column] = end
    return seen


@lean
def _terms(network: Network, variable: int, seen: Ints, targets: Ints, terms: Floats) -> None:
    first, even = network.table_starts[variable], 1 / network.sizes[variable]
    for case in range(len(targets)):
        for k in range(seen.shape[1]):
            row = network.row_of[network.row_starts[first + k] + 1 + seen[case, k]]
            entry = locate(
                network.targets, network.starts[row], network.starts[row + 1], targets[case]
            )
            chance = network.rest[row] * even + (network.mass[entry] if entry >= 0 else 0.0)
            terms[case, k] = network.share[first + k] * chance


def terms_of(
    network: Network, variable: int, seen: Ints, targets: Ints, last: Ints | None = None
) -> Floats:
    """Cases x tables: each table's weight times its probability of the target.

    `last` is the variable's own symbol a step before. If that is final, every table stays on it.
    """
    terms = np.empty(seen.shape)
    seen, targets = (np.ascontiguousarray(array, np.int32) for array in (seen, targets))
    fast(_terms, seen.size * 25)(network, variable, seen, targets, terms)
    if last is not None:
        stays = network.final[variable, last]
        terms[stays] = np.outer(
            targets[stays] == last[stays], network.share[network.tables(variable)]
        )
    return terms


def table_rows(network: Network, variable: int, table: int, symbols: Ints) -> Floats:
    """Symbols x targets: one table's distribution after each of `symbols`, without its weight."""
    size = int(network.sizes[variable])
    limits.DENSE.check(len(symbols) * size)
    rows = network.row_of[network.row_starts[table] + 1 + symbols]
    dense = np.repeat(network.rest[rows, None] / size, size, axis=1)
    owners, entries = _entries(network, rows)
    dense[owners, network.targets[entries]] += network.mass[entries]
    return (
        _staying(network, variable, dense, symbols) if network.source[table] == variable else dense
    )


def _staying(network: Network, variable: int, chances: Floats, last: Ints) -> Floats:
    """Changes each row of `chances` that follows a final symbol to stay on it."""
    stays = np.flatnonzero(network.final[variable, last])
    chances[stays] = 0.0
    chances[stays, last[stays]] = 1.0
    return chances


def _entries(network: Network, rows: Ints) -> tuple[Ints, Ints]:
    """For each weight that these rows list: which of them it is in, and where it is stored."""
    lengths = network.starts[rows + 1] - network.starts[rows]
    owners = np.repeat(np.arange(len(rows)), lengths)
    return owners, np.arange(len(owners)) + (network.starts[rows + 1] - np.cumsum(lengths))[owners]


def mean_distribution(
    network: Network, variable: int, seen: Ints, last: Ints, weights: Floats
) -> Floats:
    """`weights @ distributions(...)`, without a dense row for each case."""
    size, tables = int(network.sizes[variable]), network.tables(variable)
    stays = network.final[variable, last]
    stayed, weights = np.bincount(last[stays], weights[stays], size), weights * ~stays
    used = network.row_of[network.row_starts[tables] + 1 + seen]
    rows, which = np.unique(used.ravel(), return_inverse=True)
    shares = np.bincount(which, np.outer(weights, network.share[tables]).ravel())
    owners, entries = _entries(network, rows)
    listed = np.bincount(network.targets[entries], shares[owners] * network.mass[entries], size)
    return np.asarray(stayed + listed + shares @ network.rest[rows] / size)


def distributions(network: Network, variable: int, seen: Ints, last: Ints | None = None) -> Floats:
    """Cases x targets: the mixture's distribution, given what each of its tables looks at."""
    tables = range(*network.tables(variable).indices(len(network.lag)))
    parts = (
        network.share[k] * table_rows(network, variable, k, seen[:, i])
        for i, k in enumerate(tables)
    )
    chances = np.asarray(sum(parts))
    return chances if last is None else _staying(network, variable, chances, last)


@lean
def _sample(
    network: Network,
    recent: Ints,
    before: Ints,
    restart: Ints,
    randoms: Floats,
    room: int,
    longest: int,
    has_final: bool,
    out: Ints,
) -> int:
    """Fills `out`, going back to the history `restart` after an ending or `longest` steps.

    `recent` is the history so far, and is brought up to date; `before` is a copy of it. Returns
    what is left of `room`.
    """
    begin, memory = 0, len(recent)
    for step in range(len(out)):
        for variable in range(out.shape[1]):
            if has_final:
                last = out[step - 1, variable] if step > begin else before[memory - 1, variable]
                if network.final[variable, last]:
                    out[step, variable] = last
                    continue
            table, left = network.table_starts[variable], randoms[step, variable, 0]
            while table + 1 < network.table_starts[variable + 1] and left >= network.share[table]:
                left -= network.share[table]
                table += 1
            at, source = step - network.lag[table], network.source[table]
            symbol = out[at, source] if at >= begin else before[memory + at - begin, source]
            row = network.row_of[network.row_starts[table] + 1 + symbol]
            pick = randoms[step, variable, 1]
            if left < network.rest[row] * network.share[table] or row == 0:
                out[step, variable] = int(pick * network.sizes[variable])
            else:
                entry, count = network.starts[row], network.starts[row + 1] - network.starts[row]
                while count > 1:
                    half = count >> 1
                    entry += half * int(network.cumulative[entry + half - 1] <= pick)
                    count -= half
                out[step, variable] = network.targets[entry]
        room -= 1
        is_over = network.stops and network.final[0, out[step, 0]]
        if room == 0 or out[step, 0] == network.end or is_over:
            before, begin, room = restart, step + 1, longest
    for back in range(1, memory + 1):
        at = len(out) - back
        for variable in range(out.shape[1]):
            own = at >= begin
            recent[memory - back, variable] = (
                out[at, variable] if own else before[memory + at - begin, variable]
            )
    return room


class NetworkWalk:
    """A walk in progress. A history is steps x variables; each new sequence has `restart`."""

    def __init__(
        self,
        network: Network,
        history: Ints,
        restart: Ints,
        rng: np.random.Generator,
        longest: int = 1 << 62,
    ) -> None:
        self._network, self._rng, self._has_final = network, rng, bool(network.final.any())
        history = restart if network.is_over(history) else history
        self._recent, self._restart = (np.array(each, np.int64) for each in (history, restart))
        self._room = self._longest = longest

    def take(self, count: int) -> Ints:
        """Steps x variables."""
        out = np.empty((count, len(self._network.sizes)), np.int64)
        for first in range(0, count, 1 << 14):
            piece = out[first : first + (1 << 14)]
            randoms = self._rng.random((*piece.shape, 2))
            kernel = fast(_sample, piece.size * 30)
            self._room = kernel(
                self._network,
                self._recent,
                self._recent.copy(),
                self._restart,
                randoms,
                self._room,
                self._longest,
                self._has_final,
                piece,
            )
        return out
