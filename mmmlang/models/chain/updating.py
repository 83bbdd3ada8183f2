"""Adds the counts of more data to a chain."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from mmmlang import limits
from mmmlang.data.folders import Parsed
from mmmlang.data.symbols import (
    Tokens,
    encode,
    learn_alphabet,
    occurring,
    refuse_inner_end,
    tokens_of,
)
from mmmlang.data.weights import with_weights
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.rules import NOTHING, Rules, rules_from_entries
from mmmlang.ir.values import Value
from mmmlang.models.chain.chain import Chain
from mmmlang.models.chain.counts import counted_rules
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.chains.finals import Journeys, opening_steps, without_keys
from mmmlang.runtime.chains.resolver import NO_RULE, key_tree, resolve_all
from mmmlang.runtime.execution.shards import Shard
from mmmlang.runtime.parameters import is_learned_chain
from mmmlang.runtime.sequences import Sequences

Key = tuple[int, ...]


def updated(model: Chain, data: Any, weights: Floats | None) -> Chain:
    tokens = Parsed(data, lambda batch: tokens_of(batch, columns=model.ir.alphabet.columns))
    values = dict.fromkeys(itertools.chain.from_iterable(tokens.each(occurring)))
    chain = _with_symbols(model.ir, [v for v in values if model.ir.alphabet.find(v) is None])

    def encoded(batch: Tokens) -> Sequences:
        refuse_inner_end(sequences := encode(batch, chain.alphabet), chain.alphabet, chain.end)
        return sequences

    if chain.final and chain.end is None and not chain.smooth and is_learned_chain(chain):
        batches = with_weights(map(Shard, tokens.each(encoded)), weights)
        chain = replace(chain, final=_final_after(chain, model.ir, batches))
    shards = with_weights(tokens.shards(encoded), weights)
    more, _ = counted_rules(
        shards, chain.alphabet, chain.rules.order, 0, chain.end, chain.final, chain.smooth
    )
    if not is_learned_chain(chain) and len(more):
        more = without_keys(more, ~np.isin(more.orders, chain.rules.orders))
    rules = chain.rules
    if is_learned_chain(chain) and chain.final and chain.end is None and len(more):
        longest = opening_steps(rules.order, chain.smooth)
        old, new = _opening_keys(rules, longest), _opening_keys(more, longest)
        rules, more = _without(rules, new - old), _without(more, old - new)
    return Chain(replace(chain, rules=_summed(rules, more)), model.training)


def _final_after(chain: ChainIR, old: ChainIR, shards: Iterable[Shard]) -> tuple[int, ...]:
    """Its final symbols, and those that `fit` would find among the ones that it has never left."""
    journeys, rules = Journeys(len(chain.alphabet), None), chain.rules
    if rules.order:
        left = rules.keys[:, -1]
        journeys.rule_out(left[left != NOTHING])
    else:  # it keeps no record of what was left
        journeys.rule_out(chain.alphabet.find_all(old.alphabet.values)[0])
    for shard in shards:
        journeys.add(shard.data, shard.weights)
    return tuple(sorted({*chain.final, *journeys.final}))


def _short_keys(rules: Rules) -> dict[int, Key]:
    short = np.flatnonzero(rules.orders < rules.order).tolist()
    return {at: tuple(s for s in rules.keys[at].tolist() if s != NOTHING) for at in short}


def _opening_keys(rules: Rules, longest: int) -> set[Key]:
    """The keys that count only how sequences begin. The other short ones count every step."""
    opening, rule_of = {Key()}, {key: at for at, key in _short_keys(rules).items()}
    for key in sorted(rule_of, key=len):
        if 0 < len(key) < longest and key[:-1] in opening and key[:-1] in rule_of:
            first, last = rules.starts[rule_of[key[:-1]] :][:2]
            opening |= {key} if key[-1] in rules.targets[first:last] else set()
    return opening


def _without(rules: Rules, keys: set[Key]) -> Rules:
    dropped = np.zeros(len(rules), np.bool_)
    dropped[[at for at, key in _short_keys(rules).items() if key in keys]] = True
    return without_keys(rules, dropped)


def _with_symbols(chain: ChainIR, new: list[Value]) -> ChainIR:
    """In the order that `fit` would give them, unless the chain's own order was chosen."""
    if not new:
        return chain
    old, new = chain.alphabet, list(learn_alphabet(new).values)
    limits.SYMBOLS.check(len(old) + len(new))
    ending = old.values[-1:] if chain.end == len(old) - 1 else ()
    others = old.values[: len(old) - len(ending)]
    is_sorted = others and learn_alphabet(others).values == others
    if old.given_names or old.written or chain.rules.patterns or not is_sorted:
        return replace(chain, alphabet=_appended(old, new))
    alphabet = replace(old, values=(*learn_alphabet([*others, *new]).values, *ending))
    places = np.append(alphabet.find_all(old.values)[0], NOTHING).astype(np.int32)
    rules = replace(chain.rules, keys=places[chain.rules.keys], targets=places[chain.rules.targets])
    end = None if chain.end is None else int(places[chain.end])
    final = tuple(places[list(chain.final)].tolist())
    return replace(chain, alphabet=alphabet, rules=rules, end=end, final=final)


def _appended(old: Alphabet, new: list[Value]) -> Alphabet:
    names, taken = list(old.names), set(map(str.casefold, old.names))
    for stem in Alphabet(tuple(new)).names:
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        name = next(n for n in itertools.chain([stem], numbered) if n.casefold() not in taken)
        names.append(name)
        taken.add(name.casefold())
    return replace(old, values=(*old.values, *new), given_names=tuple(names))


def _summed(rules: Rules, more: Rules) -> Rules:
    """A key of `more` adds to the rule of its own length that it matches, or becomes a new one."""
    if not len(more):
        return rules
    keys = np.pad(more.keys, ((0, 0), (rules.order - more.order, 0)), constant_values=NOTHING)
    owners, tree = np.full(len(more), NO_RULE), key_tree(rules, False)
    for order in np.unique(more.orders).tolist():
        own = np.flatnonzero(more.orders == order)
        found = resolve_all(tree, keys[own], order)
        owners[own] = np.where((found != NO_RULE) & (rules.orders[found] == order), found, NO_RULE)
    is_new = owners == NO_RULE
    owners[is_new] = len(rules) + np.arange(is_new.sum())
    keys = np.vstack([rules.keys, keys[is_new]])
    places: Ints = np.arange(len(keys))
    if rules.order and not rules.patterns:  # the order of patterns settles their ties
        keys, places, _ = distinct_rows(keys)
    return rules_from_entries(
        keys,
        places[np.append(rules.owners, owners[more.owners])],
        np.append(rules.targets, more.targets),
        np.append(rules.weights, more.weights),
        rules.patterns,
    )
