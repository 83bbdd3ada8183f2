"""The general transitions of a model that has no weights yet."""

import numpy as np

from mmmlang import limits
from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Ints, offsets_of, owners_of
from mmmlang.ir.hidden.effects import CONSTANT, Effects, effects_from
from mmmlang.ir.hidden.general import GeneralIR
from mmmlang.ir.hidden.stays import COUNTS, Stay
from mmmlang.ir.hidden.terms import Term
from mmmlang.ir.rules import NOTHING, Rules, rules_from_entries


def blank_moves(
    allowed: Rules, order: int, stay: str | int | None, terms: tuple[Term, ...], is_stationary: bool
) -> tuple[Rules, GeneralIR]:
    """`allowed` has the start and then a rule for each state. One never left has no stay."""
    stays: tuple[Stay, ...] = ()
    if stay is not None:
        is_left = np.diff(allowed.starts) > 1
        repeats = (allowed.owners == allowed.targets + 1) & is_left[allowed.owners]
        allowed = rules_from_entries(allowed.keys, allowed.owners, allowed.targets, 1.0 - repeats)
        stays = tuple(_blank_stay(state, stay) for state in np.flatnonzero(is_left[1:]).tolist())
        if not stays:
            raise MmmError("stay= needs two states or more, since a stay ends by moving on")
    if np.diff(allowed.starts)[1:].max() == 1 and (terms or order > 1):
        cause = "so few states" + " and stay=" * bool(stays)
        message = f"{'inputs' if terms else 'order'}= has no meaning with {cause}"
        raise MmmError(f"{message}: there is never a choice of next state", hint="add a state")
    rules = _of_order(allowed, order, is_stationary)
    return rules, GeneralIR(_blank_effects(rules, terms) if terms else None, stays, is_stationary)


def _blank_stay(state: int, stay: str | int) -> Stay:
    if isinstance(stay, int):
        return Stay(state, "table", 1, np.full(stay, 1 / stay))
    return Stay(state, stay, 1, np.ones(len(COUNTS[stay])))  # type: ignore[arg-type]


def _moves_from(allowed: Rules, keys: Ints) -> tuple[Ints, Ints]:
    """Each key's number, once for every state that may follow it, and that state."""
    rules = keys[:, -1] + 1
    sizes = np.diff(allowed.starts)[rules]
    owners = owners_of(ends := offsets_of(sizes))
    return owners, allowed.targets[
        np.arange(ends[-1]) + (allowed.starts[rules] - ends[:-1])[owners]
    ]


def _of_order(allowed: Rules, order: int, is_stationary: bool) -> Rules:
    """A rule for each history of full length, and for each shorter one that can open a sequence."""

    paths = np.ones(len(allowed) - 1)  # by first state
    for _ in range(order):
        paths = allowed.totals(paths[allowed.targets])[1:]
        limits.HISTORY_MOVES.check(paths.sum(), "use a lower order")

    def longer(keys: Ints) -> Ints:
        owners, targets = _moves_from(allowed, keys)
        return np.column_stack([keys[owners, 1:], targets])

    openings, full = [np.full((1, order), NOTHING)], np.full((len(allowed) - 1, order), NOTHING)
    full[:, -1] = np.arange(len(full))
    for _ in range(order - 1):
        openings.append(longer(openings[-1]))
        full = longer(full)
    keys = full if is_stationary else np.vstack([*openings, full])
    owners, targets = _moves_from(allowed, keys)
    return rules_from_entries(keys, owners, targets, np.ones(len(owners)))


def _blank_effects(rules: Rules, terms: tuple[Term, ...]) -> Effects:
    """Each move is weighed against staying, or where there is none, against the rule's first."""
    owners, stays = rules.owners, rules.keys[rules.owners, -1] == rules.targets
    is_first = np.arange(len(owners)) == rules.starts[owners]
    is_base = np.where(rules.totals(stays * 1.0)[owners] > 0, stays, is_first)
    entries = np.flatnonzero(~is_base & (rules.orders[owners] == rules.order))
    limits.HISTORY_MOVES.check(len(entries) * len(terms), "use fewer inputs or a lower order")
    places = [
        (owners[entry], rules.targets[entry], term)
        for entry in entries
        for term in range(CONSTANT, len(terms))
    ]
    return effects_from(terms, places, np.zeros(len(places)))
