"""What a fit leaves alone: which histories, moves and terms there are. And the way back to IR."""

from dataclasses import replace

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Flags, Floats, Ints, offsets_of
from mmmlang.ir.hidden.effects import CONSTANT, effects_from
from mmmlang.ir.hidden.general import GeneralIR
from mmmlang.ir.hidden.moves import Moves
from mmmlang.ir.hidden.stays import Stay
from mmmlang.ir.rules import NOTHING, Rules, rules_from_entries
from mmmlang.runtime.transitions.contexts import ROOT, Contexts
from mmmlang.runtime.transitions.logits import Logits
from mmmlang.runtime.transitions.stationary import StationaryStart


class Structure:
    """In a rule that varies, every weight but one has a constant, which takes in its factor."""

    def __init__(self, rules: Rules, ir: GeneralIR, states: int) -> None:
        self.ir, self.states, has_stay = ir, states, ir.has_stay(states)
        self.contexts = contexts = Contexts(rules, has_stay, ir.backoff, ir.is_stationary)
        if contexts.repeating(has_stay) is not None:
            raise MmmError("a state with an explicit stay cannot follow itself")
        self.rules = rules = contexts.rules
        self.owners, self.sizes = rules.owners, np.diff(rules.starts)
        self.stationary = StationaryStart(contexts) if ir.is_stationary else None
        numbers = np.arange(len(rules))
        # These flags are by rule. A derived one is never written.
        self.is_start = numbers == contexts.rule_of[ROOT]
        self.is_move = np.isin(numbers, contexts.rule_of[ROOT + 1 :])
        self.is_derived = np.isin(numbers, contexts.rule_of[contexts.is_opening]) & ir.is_stationary
        self.is_free = (self.is_start | self.is_move) & ~self.is_derived
        self.varies = np.isin(numbers, ir.effects.places[:, 0] if ir.effects else [])
        self.is_plain = self.is_free & ~self.varies
        self.logits, self.coefficients, self.bases = self._as_logits()

    def _as_logits(self) -> tuple[Logits, Floats, Ints]:
        """Also gives, by term, the weight of its rule that has no constant."""
        rules, effects, count = self.rules, self.ir.effects, len(self.ir.terms)
        constants, varying = np.log(rules.weights), np.flatnonzero(self.varies)
        entries, terms, written = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        if effects:
            entries, terms, written = (
                effects.entries(rules),
                effects.places[:, 2],
                effects.coefficients,
            )
        is_slope = terms != CONSTANT
        constants[entries[~is_slope]] += written[~is_slope]
        plainest = np.lexsort((np.bincount(entries, minlength=len(constants)), self.owners))
        bases = plainest[rules.starts[:-1]][self.owners]
        others = np.flatnonzero(self.varies[self.owners] & (bases != np.arange(len(bases))))
        entries = np.append(others, entries[is_slope])
        columns = np.append(others * 0, terms[is_slope] - count)
        coefficients = np.append((constants - constants[bases])[others], written[is_slope])
        order = np.argsort(entries, kind="stable")
        logits = Logits(
            np.column_stack([rules.starts[varying], rules.starts[varying + 1]]),
            offsets_of(np.bincount(self.owners[entries], minlength=len(rules))[varying]),
            entries[order],
            columns[order],
            np.zeros(len(order)),
            np.ones(len(order)),
            int(max(np.flatnonzero(self.is_start[varying]), default=-1)),
        )
        return logits, coefficients[order], bases[entries[order]]

    def converted(self, coefficients: Floats, old: Logits, new: Logits) -> Floats:
        """The same weights, for inputs with other centres and scales."""
        plain, is_constant = coefficients * old.scales, old.columns == 0
        shifts = np.bincount(old.entries, plain * (new.centres - old.centres), len(self.owners))
        moved = plain + is_constant * (shifts[old.entries] - shifts[self.bases])
        return np.asarray(moved / new.scales)

    def term_numbers(self) -> Ints:
        """By term of the logits, its place in the IR's terms, or CONSTANT."""
        columns = self.logits.columns
        return np.where(columns == 0, CONSTANT, columns + len(self.ir.terms))

    def written(
        self, shares: Floats, coefficients: Floats, stays: tuple[Stay, ...], changed: Flags
    ) -> Moves:
        """`coefficients` are in the user's units. A rule that is not `changed` keeps its text."""
        rules, effects = self.rules, self.ir.effects
        weights = np.where(self.varies[self.owners], 1.0, shares)
        rules = rules.reweighted(np.where(changed[self.owners], weights, rules.weights))
        if effects:
            entries = self.logits.entries
            places = np.column_stack(
                [self.owners[entries], self.rules.targets[entries], self.term_numbers()]
            )
            new, old = changed[places[:, 0]], ~changed[effects.places[:, 0]]
            effects = effects_from(
                effects.terms,
                np.vstack([places[new], effects.places[old]]),
                np.append(coefficients[new], effects.coefficients[old]),
            )
        ir = replace(self.ir, effects=effects, stays=stays)
        return Moves(_only(rules, ~self.is_derived) if ir.is_stationary else rules, ir)


def _only(rules: Rules, kept: Flags) -> Rules:
    numbers, entries = np.cumsum(kept) - 1, kept[rules.owners]
    chosen = rules_from_entries(
        rules.keys[kept],
        numbers[rules.owners[entries]],
        rules.targets[entries],
        rules.weights[entries],
        rules.patterns,
    )
    return replace(chosen, emptied=numbers[rules.emptied].astype(np.int32))


def renumbered(rules: Rules, ir: GeneralIR, order: Ints) -> Moves:
    """New state i is old state `order[i]`. The keys have no patterns, and come out sorted."""
    place = np.append(np.argsort(order), NOTHING)
    keys = place[rules.keys]
    by_key = np.lexsort(keys.T[::-1])
    rank = np.argsort(by_key)
    moved = rules_from_entries(
        keys[by_key], rank[rules.owners], place[rules.targets], rules.weights
    )
    if effects := ir.effects:
        owners, targets, terms = effects.places.T
        places = np.column_stack([rank[owners], place[targets], terms])
        effects = effects_from(effects.terms, places, effects.coefficients)
    stays = (replace(stay, state=int(place[stay.state])) for stay in ir.stays)
    ir = replace(ir, effects=effects, stays=tuple(sorted(stays, key=lambda stay: stay.state)))
    return Moves(replace(moved, emptied=rank[rules.emptied].astype(np.int32)), ir)


def with_finals(rules: Rules, ir: GeneralIR, final: Flags) -> tuple[Rules, GeneralIR]:
    """A final state has no stay, and each rule whose key ends in it leads back to it."""
    if ir.is_stationary:
        message = 'start="stationary" has no meaning with states that are never left'
        raise MmmError(message, hint="leave it out, or fit with final=[]")
    latest = rules.keys[:, -1]
    ends = np.isin(latest, np.flatnonzero(final))
    kept, closed = ~ends[rules.owners], np.flatnonzero(ends)
    held = rules_from_entries(
        rules.keys,
        np.append(rules.owners[kept], closed),
        np.append(rules.targets[kept], latest[closed]),
        np.append(rules.weights[kept], np.ones(len(closed))),
        rules.patterns,
    )
    if effects := ir.effects:  # rows of data go on having all the terms
        kept = ~ends[effects.places[:, 0]]
        effects = replace(
            effects, places=effects.places[kept], coefficients=effects.coefficients[kept]
        )
    stays = tuple(stay for stay in ir.stays if not final[stay.state])
    return held, replace(ir, effects=effects, stays=stays)
