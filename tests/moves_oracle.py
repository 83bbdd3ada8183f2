"""Hidden states with inputs, stays, any order and a stationary start, by a sum over every path.

A random model is kept both as source and as plain functions, which share no code with the product.
"""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import mmmlang as mmm

LONGEST = 400  # no stay of these models has a chance of lasting longer


KINDS = [
    {"order": order, "stays": stays, **({extra: True} if extra else {})}
    for order in (1, 2)
    for stays in (False, True)
    for extra in (None, "inputs", "stationary")
][1:]
each_kind = pytest.mark.parametrize(
    "kind", KINDS, ids=["-".join(f"{k}={v}" for k, v in own.items() if v) for own in KINDS]
)
YS, XS = ["a", "b", None, "b", "a"], [None, 0.3, -1.2, 2.0, 0.7]


def table(ys=YS, xs=XS):
    return mmm.table({"y": ys, "x": xs})


def _random_stay(rng):
    """Its source, and the chance of each length from 0 upward."""
    lengths, least = np.arange(LONGEST), int(rng.integers(1, 3))
    mean, size = rng.uniform(0.2, 2), rng.uniform(0.5, 3)
    match rng.integers(4):
        case 0:
            return f" for {least} + poisson({mean})", stats.poisson.pmf(lengths - least, mean)
        case 1:
            chances = stats.nbinom.pmf(lengths - least, size, size / (size + mean))
            return f" for {least} + negbinomial({mean}, size={size})", chances
        case 2:
            return f" for {{{least}=2|{least + 2}=1}}", np.bincount([least] * 2 + [least + 2]) / 3
    return "", None


class RandomMoves:
    def __init__(self, seed, states=3, order=1, stays=False, inputs=False, stationary=False):
        rng = np.random.default_rng(seed)
        self.states, self.order, self.stationary = states, order, stationary
        drawn = [_random_stay(rng) if stays else ("", None) for _ in range(states)]
        self.lengths = [np.array([0, 1.0]) if own is None else own for _, own in drawn]
        self.emissions = rng.dirichlet([2, 2], states)
        self.logits, lines = {}, []
        for length in range(order * stationary, order + 1):
            for key in itertools.product(range(states), repeat=length):
                targets = [s for s in range(states) if not (key[-1:] == (s,) and drawn[s][0])]
                self.logits[key] = {
                    s: rng.normal(0, 1, 2) * [1, inputs and bool(key)] for s in targets
                }
                weights = (
                    f"s{s}=exp({a} + {b}*x)" if b else f"s{s}={math.exp(a)}"
                    for s, (a, b) in self.logits[key].items()
                )
                lines.append(f"{':'.join(f's{s}' for s in key)}:{{{'|'.join(weights)}}}")
        for state, ((a, b), (stay, _)) in enumerate(zip(self.emissions, drawn, strict=True)):
            lines.append(f"s{state} -> y: {{a={a}|b={b}}}{stay}")
        options = ' with start="stationary"' * stationary
        self.source = f"hmm h{options} {{ [a b]\n" + "\n".join(lines) + "\n}"
        self._long_run = self._settled() if stationary else {(): 1.0}

    def move(self, history, state, x):
        weights = {s: math.exp(a + b * x) for s, (a, b) in self.logits[history].items()}
        return weights.get(state, 0.0) / sum(weights.values())

    def _settled(self):
        """For each history, how often a stay begins with it, for each step of time."""
        keys = list(self.logits)
        matrix = [[self.move(k, n[-1], 0) * (n[:-1] == k[1:]) for n in keys] for k in keys]
        shares = np.linalg.matrix_power((np.array(matrix) + np.eye(len(keys))) / 2, 1 << 14)[0]
        means = [np.arange(len(own)) @ own for own in self.lengths]
        return dict(zip(keys, shares / (shares @ [means[k[-1]] for k in keys]), strict=True))

    def chance_of(self, path, xs):
        stays = []
        for state, run in itertools.groupby(path):
            count, is_plain = len(list(run)), len(self.lengths[state]) == 2
            stays += [(state, 1)] * count if is_plain else [(state, count)]
        return sum(self._after(*each, stays, xs) for each in self._long_run.items())

    def _after(self, history, chance, stays, xs):
        step = 0
        for number, (state, count) in enumerate(stays):
            lengths = self.lengths[state]
            if self.stationary and not number:  # it began at any earlier step
                chance *= history[-1] == state
                lengths = np.cumsum(lengths[::-1])[::-1]
            else:
                chance *= self.move(history, state, xs[step] or 0)
                history = (*history, state)[-self.order :]
            chance *= lengths[count : None if number == len(stays) - 1 else count + 1].sum()
            step += count
        return chance

    def joints(self, ys, xs):
        """Every path, and its probability together with the observations."""
        paths = np.array(list(itertools.product(range(self.states), repeat=len(ys))))
        chances = np.array([self.chance_of(path, xs) for path in paths.tolist()])
        for step, y in enumerate(ys):
            if y is not None:
                chances *= self.emissions[paths[:, step], "ab".index(y)]
        return paths, chances

    def posteriors(self, ys, xs):
        paths, chances = self.joints(ys, xs)
        return np.array([np.bincount(own, chances) for own in paths.T]) / chances.sum()
