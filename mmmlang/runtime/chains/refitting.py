"""Fits a chain that already has rules: its keys stay, and so do its zeros."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.chain import KNESER_NEY, ChainIR, Smoothing
from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Rules, rules_from_entries
from mmmlang.runtime.chains.counting import (
    Corpus,
    RowTally,
    closed,
    count_rules,
    distinct_rows,
    padded_corpus,
    weighted_corpus,
)
from mmmlang.runtime.chains.finals import Journeys, holds_any, opening_steps
from mmmlang.runtime.chains.resolver import NO_RULE, resolve_all
from mmmlang.runtime.chains.scoring import chances_after
from mmmlang.runtime.chains.table import ChainTable, chain_table
from mmmlang.runtime.execution.shards import Shard
from mmmlang.runtime.sequences import Sequences


def refit(
    chain: ChainIR,
    table: ChainTable,
    data: Iterable[Shard],
    skip: int,
    smooth: Smoothing | None,
    finds_final: bool = False,
) -> ChainIR | None:
    """Each rule counts the complete windows where its key wins at its own order.

    With final symbols, the shorter keys count how sequences open. `finds_final` looks for such
    symbols among those that no key could end in. Returns None if there are no steps to learn from.
    """
    rules, order, tally, steps = chain.rules, chain.rules.order, RowTally(), 0
    journeys = Journeys(table.symbols, None if finds_final else chain.final, order, skip)
    if finds_final:
        journeys.rule_out(_ruled_symbols(rules, table.symbols))
    for shard in data:
        journeys.add(shard.data, shard.weights)
        corpus, steps = (
            padded_corpus(shard.data, table.order, skip, chain.end, chain.final, shard.weights),
            steps + len(shard.data.steps),
        )
        with shard.placing_errors():
            ended = closed(shard.data, chain.end, chain.final)
            added = tally.add(corpus.windows(), corpus.window_weights())
            _refuse_impossible(table, corpus, ended, *added)
    windows, counts = tally.total()
    chain = replace(chain, final=journeys.final)
    if chain.final:
        going = ~holds_any(windows[:, :-1], chain.final)
        windows, counts = windows[going, table.order - order :], counts[going]
    if not steps or not len(windows):
        return None
    contexts, targets = _since_last_gap(windows[:, :-1]), windows[:, -1]

    owners, seen = [], []
    for k in range(order + 1):
        found = resolve_all(table.tree._replace(backoff=False), contexts, k)
        seen.append(np.flatnonzero((found != NO_RULE) & (rules.orders[found] == k)))
        owners.append(found[seen[-1]])
    owner, window = np.concatenate(owners), np.concatenate(seen)
    corpus = weighted_corpus(windows, counts)
    if chain.final and chain.end is None:
        opened, openings, times = journeys.openings(
            rules, opening_steps(order, smooth or chain.smooth)
        )
        kept = ~np.isin(owner, opened)
        owner = np.append(owner[kept], opened)
        window = np.append(window[kept], len(counts) + np.arange(len(times)))
        contexts, targets = (
            np.vstack([contexts, openings[:, :-1]]),
            np.append(targets, openings[:, -1]),
        )
        counts = np.append(counts, times)

    if chain.smooth:  # it has no zeros to keep
        idle = ~np.isin(rules.owners, owner)
        counted = rules_from_entries(
            rules.keys,
            np.concatenate([owner, rules.owners[idle]]),
            np.concatenate([targets[window], rules.targets[idle]]),
            np.concatenate([counts[window], rules.weights[idle]]),
            rules.patterns,
        )
        if smooth != KNESER_NEY or not rules.patterns:
            return replace(chain, rules=counted, smooth=chain.smooth if smooth is None else smooth)
        rules = _with_every_symbol(rules, table.symbols)
    if smooth == KNESER_NEY:
        weights = _kneser_ney_weights(chain, rules, corpus, owner, contexts[window], counts[window])
    else:
        entries = rules.entries(owner, targets[window])
        weights = np.bincount(entries + 1, counts[window], len(rules.weights) + 1)[1:]
        weights = weights + (smooth or 0.0) * (rules.totals(weights) > 0)[rules.owners]
    return replace(chain, rules=rules.reweighted(weights), smooth=0.0)


def _ruled_symbols(rules: Rules, symbols: int) -> Ints:
    """Those that the rules already say how to leave."""
    if not rules.order or (rules.keys[:, -1] <= FIRST_PATTERN).any():
        return np.arange(symbols)
    return rules.keys[rules.orders > 0, -1]


def _since_last_gap(contexts: Ints) -> Ints:
    behind_a_gap = np.logical_or.accumulate((contexts == NOTHING)[:, ::-1], axis=1)[:, ::-1]
    return np.where(behind_a_gap, NOTHING, contexts)


def _refuse_impossible(
    table: ChainTable, corpus: Corpus, data: Sequences, windows: Ints, which: Ints
) -> None:
    """A window cut short by a missing observation proves nothing; one cut by the start does."""
    steps = np.flatnonzero(corpus.counted)
    contexts, targets = _since_last_gap(windows[:, :-1]), windows[:, -1]
    suspects = np.flatnonzero((chances_after(table, contexts, targets) == 0)[which])
    starts = data.offsets[:-1] + corpus.gap * np.arange(1, len(data.offsets))
    sequences = np.searchsorted(starts, steps[suspects], side="right") - 1
    behind = steps[suspects] - starts[sequences]
    known = (contexts != NOTHING).sum(axis=1)[which[suspects]]
    wanted = np.minimum(behind, table.order) if table.end == NOTHING else table.order
    for first in np.flatnonzero(known == wanted)[:1]:
        error = data.impossible(int(data.offsets[sequences[first]] + behind[first]))
        error.hint = (
            "a fitted chain keeps its zeros; give that step a weight, or fit chain() afresh"
        )
        raise error


def _with_every_symbol(rules: Rules, symbols: int) -> Rules:
    weights = np.full((len(rules), symbols), np.finfo(float).tiny)
    weights[rules.owners, rules.targets] = rules.weights
    owners, targets = np.indices(weights.shape).reshape(2, -1)
    return rules_from_entries(rules.keys, owners, targets, weights.ravel(), rules.patterns)


def _kneser_ney_weights(
    chain: ChainIR, rules: Rules, corpus: Corpus, owner: Ints, contexts: Ints, counts: Floats
) -> Floats:
    """What a free Kneser-Ney chain expects of each listed symbol, summed over a rule's windows."""
    symbols = len(chain.alphabet)
    learned = count_rules(corpus, symbols, rules.order)
    free = chain_table(replace(chain, rules=learned, backoff=True, smooth=KNESER_NEY, final=()))
    contexts = np.where(rules.keys[owner] == NOTHING, NOTHING, contexts)
    cases, which, _ = distinct_rows(np.column_stack([owner, contexts]))
    sizes = np.diff(rules.starts)[cases[:, 0]]
    case = np.repeat(np.arange(len(cases)), sizes)
    entries = np.arange(len(case)) + np.repeat(
        rules.starts[cases[:, 0] + 1] - np.cumsum(sizes), sizes
    )
    chances = chances_after(
        free, cases[case, 1 + rules.order - free.order :], rules.targets[entries]
    )
    return np.bincount(entries, chances * np.bincount(which, counts)[case], len(rules.weights))
