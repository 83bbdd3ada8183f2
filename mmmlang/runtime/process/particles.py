"""Approximate draws under pins, for factorial models with too many joint states for a lattice.

A particle filter grows many sequences side by side and gives one of them, chosen by weight. Each
part is steered by a guess at its chance of meeting its own later pins, and the weights take the
guess out again. So every draw meets the pins and is possible, and the error in its distribution
falls as the number of particles grows.
"""

from collections.abc import Sequence

import numpy as np

from mmmlang.ir.arrays import Floats, Ints, flags_of, log_of
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.chains.contexts import Belief
from mmmlang.runtime.mixture.network import Network, table_rows
from mmmlang.runtime.process.process import PINNED_CONTEXTS, DeadEnd, Step, TooLarge, draw_rows

PARTICLES = 2000
_LEAST_GUESS = 1e-30  # a guess never rules a symbol out, so a dead end is met at its own step


class ParticleFilter:
    """The pins are on the network's last variables: a hidden model's states come before them."""

    def __init__(self, network: Network, steps: Sequence[Step]) -> None:
        if len(steps) * PARTICLES > PINNED_CONTEXTS.most:
            raise TooLarge(PINNED_CONTEXTS)
        self._network, self._steps, self._parts = network, len(steps), len(steps[0].allowed)
        sizes = network.sizes.tolist()
        self._tables = [
            (variable, source, int(network.lag[k]), network.share[k] * rows)
            for variable in range(len(sizes))
            for k in range(len(network.lag))[network.tables(variable)]
            for source in [int(network.source[k])]
            for rows in [table_rows(network, variable, k, np.arange(NOTHING, sizes[source]))]
        ]
        hidden = (None,) * (len(sizes) - self._parts)
        self._allowed = [
            np.array([flags_of((hidden + step.allowed)[variable], size) for step in steps])
            for variable, size in enumerate(sizes)
        ]
        # By variable, steps x symbols: guesses at meeting the later pins, and those from now on.
        self._later = [np.ones(flags.shape) for flags in self._allowed]
        self._guide = [np.ones(flags.shape) for flags in self._allowed]
        for part in range(self._parts):
            self._guess(part, part + len(hidden))

    def _alone(self, variable: int, part: int) -> Floats:
        """A first-order table from `part` to `variable`, averaged over all else that it sees."""
        table = np.zeros(self._network.sizes[[part, variable]])
        for target, source, lag, rows in self._tables:
            if target == variable:
                table += rows[1:] if source == part and lag <= 1 else rows.mean(axis=0)
        if variable == part:
            final = np.flatnonzero(self._network.final[part])
            table[final] = final[:, None] == np.arange(len(table))
        return table

    def _guess(self, part: int, pinned: int) -> None:
        moves, now = self._alone(part, part), self._allowed[pinned].astype(float)
        if pinned != part:
            now = now @ self._alone(pinned, part).T
        later, guide = self._later[part], self._guide[part]
        for step in range(self._steps - 1, -1, -1):
            guide[step] = _levelled(now[step] * later[step])
            if step:
                later[step - 1] = _levelled(moves @ guide[step])

    def draw(self, belief: Belief, rng: np.random.Generator) -> Ints:
        """Steps x variables, after the history that it started from."""
        variables, memory = len(self._allowed), self._network.memory
        starts = rng.choice(len(belief.weights), PARTICLES, p=belief.weights / belief.weights.sum())
        window = np.zeros((PARTICLES, memory + 1, variables), np.int32)  # the last row is now
        window[:, :-1] = belief.contexts[starts]
        drawn = np.empty((self._steps, PARTICLES, variables), np.int32)
        parents: dict[int, Ints] = {}
        logs = np.zeros(PARTICLES)
        for step in range(self._steps):
            logs += self._advance(window, step, rng)
            drawn[step] = window[:, -1]
            window[:, :-1] = window[:, 1:]
            if logs.max() == -np.inf:
                raise DeadEnd(step)
            guessed = np.zeros(PARTICLES)
            for part in range(self._parts):
                guessed += np.log(self._later[part][step])[drawn[step, :, part]]
            weights = np.exp(logs + guessed - (logs + guessed).max())
            weights /= weights.sum()
            if (weights**2).sum() * PARTICLES > 2 and step + 1 < self._steps:
                sums = np.cumsum(weights)
                marks = (np.arange(1, PARTICLES + 1) - rng.random()) / PARTICLES * sums[-1]
                kept = parents[step] = np.searchsorted(sums, marks)
                window, logs = window[kept], -guessed[kept]
        particle, path = rng.choice(PARTICLES, p=weights), np.empty((self._steps, variables), int)
        for step in range(self._steps - 1, -1, -1):
            particle = parents[step][particle] if step in parents else particle
            path[step] = drawn[step, particle]
        return np.concatenate([belief.contexts[starts[particle]], path])

    def _advance(self, window: Ints, step: int, rng: np.random.Generator) -> Floats:
        """Fills the window's last row. Returns log(model's chance / chance as drawn)."""
        logs = np.zeros(len(window))
        for variable, allowed in enumerate(self._allowed):
            guide, options = self._guide[variable][step], np.flatnonzero(allowed[step])
            if not len(options):
                raise DeadEnd(step)
            chances = np.zeros((len(window), len(options)))
            for target, source, lag, rows in self._tables:
                if target == variable:
                    steered = rows[:, options] * guide[options]
                    chances += steered.take(window[:, -1 - lag, source] + 1, axis=0)
            last = window[:, -2, variable]
            stays = self._network.final[variable, last]
            chances[stays] = (options == last[stays, None]) * guide[options]
            picks, totals = draw_rows(chances, rng)
            window[:, -1, variable] = options[picks]
            logs += log_of(totals) - np.log(guide)[options[picks]]
        return logs


def _levelled(guesses: Floats) -> Floats:
    return np.asarray(np.maximum(guesses / (guesses.max() or 1.0), _LEAST_GUESS))
