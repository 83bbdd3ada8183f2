"""Which moves an unfitted model allows."""

import numpy as np

from mmmlang.ir.arrays import Ints
from mmmlang.ir.rules import NOTHING, Rules, rules_from_entries


def ergodic(states: int) -> Rules:
    """From the start and from each state, to every state."""
    keys = np.arange(NOTHING, states, dtype=np.int32)[:, None]
    targets = np.tile(np.arange(states, dtype=np.int32), states + 1)
    return Rules(keys, np.arange(states + 2) * states, targets, np.ones(len(targets)))


def left_right(states: int) -> Rules:
    """Starts in the first state, and from each either stays or moves to the next."""
    every = np.arange(states)
    owners = np.concatenate([[0], every + 1, every[:-1] + 1])
    targets = np.concatenate([[0], every, every[1:]])
    return rules_from_entries(
        np.arange(NOTHING, states)[:, None], owners, targets, np.ones(len(owners))
    )


def skipping(states: int) -> Rules:
    """Starts in any state, and from each stays, moves to the next or skips one."""
    every = np.arange(states)
    owners = np.concatenate([every * 0, every + 1, every[:-1] + 1, every[:-2] + 1])
    targets = np.concatenate([every, every, every[1:], every[2:]])
    return rules_from_entries(
        np.arange(NOTHING, states)[:, None], owners, targets, np.ones(len(owners))
    )


TOPOLOGIES = {"ergodic": ergodic, "left-right": left_right, "skipping": skipping}


def move_choices(declared: Rules, rules: Rules, states: int, is_learned: bool) -> Ints:
    """How many states each rule could move to. `rules` has the unwritten ones written out.

    Source does not say which topology a model was learned with, so it is the least that fits.
    """
    if not is_learned or rules.patterns or len(rules) != states + 1:
        return np.append(declared.declared_sizes, np.diff(rules.starts)[len(declared) :])
    rows = rules.keys[:, 0] + 1
    for name in ("left-right", "skipping"):
        allowed = TOPOLOGIES[name](states)
        if (allowed.entries(rows[rules.owners], rules.targets) >= 0).all():
            return np.asarray(np.maximum(np.diff(allowed.starts)[rows], rules.declared_sizes))
    return np.full(len(rules), states)
