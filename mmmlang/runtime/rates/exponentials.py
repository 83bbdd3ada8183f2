"""The exponential of a matrix of rates, and its derivative.

Adding the fastest rate of leaving to the diagonal leaves no negative number, so nothing cancels:
a tiny chance keeps its digits, and equal rates, which defeat eigenvectors, need no care.
"""

import math
from typing import NamedTuple

import numpy as np

from mmmlang.ir.arrays import Flags, Floats, log_of

MOST_TICKS = 40.0  # expected in an interval; past this, squaring is quicker than the series


class Passages(NamedTuple):
    """For each interval, L = left . exp(generator * time) . right. The last axis is by interval."""

    log: Floats  # log L
    by_generator: Floats | None  # d log L / d generator, from x to x interval
    by_right: Floats | None  # d log L / d right


def pace_of(generators: Floats) -> Floats:
    """The fastest rate of leaving, for generators that are from x to x interval."""
    return np.asarray(np.maximum(-np.einsum("ssn->sn", generators).min(axis=0), 1e-300))


def terms_for(ticks: float, states: int) -> int:
    """Enough for the Poisson tail to vanish, even beside the longest path between two states."""
    return math.ceil(ticks + 6.5 * math.sqrt(ticks)) + 6 + states


def by_series(
    generators: Floats, times: Floats, left: Floats, right: Floats, slopes: bool
) -> Passages:
    """A clock ticks at the fastest rate, and an ordinary chain takes a step at each tick.

    `generators` is from x to x interval, or from x to x 1 if all the intervals share it.
    """
    states, pace = len(generators), pace_of(generators)
    step, ticks = generators / pace + np.eye(states)[:, :, None], pace * times
    terms = terms_for(float(ticks.max()), states)
    ahead, chances = np.empty((terms, *left.shape)), np.empty((terms, len(times)))
    ahead[0], chances[0] = left, np.exp(-ticks)
    for count in range(1, terms):
        _multiply(step.swapaxes(0, 1), ahead[count - 1], ahead[count])
        np.multiply(chances[count - 1], ticks / count, out=chances[count])
    arrived = np.einsum("kn,ksn->sn", chances, ahead)
    total = np.einsum("sn,sn->n", arrived, right)
    if not slopes:
        return Passages(log_of(total), None, None)
    behind = chances[:, None] * right
    for count in range(terms - 2, 0, -1):
        behind[count] += _multiply(step, behind[count + 1], np.empty_like(right))
    by_step = np.einsum("ksn,ktn->stn", ahead[:-1], behind[1:])
    divisor = np.where(total > 0, total, np.inf)
    return Passages(log_of(total), by_step / divisor / pace, arrived / divisor)


def _multiply(matrices: Floats, vectors: Floats, out: Floats) -> Floats:
    if matrices.shape[2] == 1:
        return np.asarray(np.matmul(matrices[:, :, 0], vectors, out=out))
    return np.asarray(np.einsum("stn,tn->sn", matrices, vectors, out=out))


def by_squaring(
    generators: Floats, times: Floats, left: Floats, right: Floats, slopes: bool
) -> Passages:
    """For intervals of many ticks. The derivative is a corner of a larger exponential."""
    states, left, right = len(generators), left.T, right.T
    links = leads_to((generators != 0).any(axis=2))
    # A state that is on no path could hold nearly all the mass, and make the rest underflow.
    on_path = ((left > 0) @ links) & ((right > 0) @ links.T)
    whole = generators.transpose(2, 0, 1) * times[:, None, None]
    kept = whole * (on_path[:, :, None] & on_path[:, None, :])
    if slopes:
        corner = (right > 0).any(axis=1) / np.maximum(right.max(axis=1), 1e-300)
        link = (right * corner[:, None])[:, :, None] * left[:, None, :]
        kept = np.block([[kept, link], [np.zeros_like(kept), kept]])
        on_path = np.hstack([on_path, on_path])
    scaled, log_scale = exponentials(kept, on_path)
    arrived = np.einsum("ns,nst->nt", left, scaled[:, :states, :states])
    total = np.einsum("nt,nt->n", arrived, right)
    if not slopes:
        return Passages(log_of(total) + log_scale, None, None)
    divisor = np.where(total > 0, total, np.inf)
    by_generator = scaled[:, :states, states:].T * (times * right.max(axis=1) / divisor)
    return Passages(log_of(total) + log_scale, by_generator, arrived.T / divisor)


def exponentials(matrices: Floats, used: Flags | None = None) -> tuple[Floats, Floats]:
    """exp of each matrix in a stack, as numbers up to 1 and the log of their common factor."""
    power, log_scale, halvings = _small_powers(matrices)
    if used is not None:
        power *= used[:, :, None] & used[:, None, :]
    for done in range(int(halvings.max())):
        going = halvings > done
        squared = power[going] @ power[going]
        largest = np.maximum(squared.max(axis=(1, 2)), 1e-300)
        power[going] = squared / largest[:, None, None]
        log_scale[going] = 2 * log_scale[going] + np.log(largest)
    return power, log_scale


def chances_over(generator: Floats, time: float) -> Floats:
    """From x to. The rows are made to add up to 1 as it goes, so any time is as exact as any."""
    pace = float(pace_of(generator[:, :, None])[0])
    halvings = max(math.frexp(pace)[1] + math.frexp(time)[1], 0)
    power = _small_powers(generator[None] * math.ldexp(time, -halvings))[0][0]
    for _ in range(halvings):
        power /= power.sum(axis=1, keepdims=True)
        power = power @ power
    return np.asarray(power / power.sum(axis=1, keepdims=True))


def _small_powers(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """exp of each matrix once it has been halved enough: but for a factor, its log, how often."""
    size = matrices.shape[1]
    pace = -np.einsum("nss->ns", matrices).min(axis=1)
    halvings = np.maximum(np.frexp(pace)[1], 0)
    lifted = np.ldexp(matrices + pace[:, None, None] * np.eye(size), -halvings[:, None, None])
    power = np.zeros_like(lifted)
    for count in range(terms_for(2.0, size), 0, -1):
        power = np.eye(size) + lifted @ power / count
    return power, -np.ldexp(pace, -halvings), halvings


def leads_to(moves: Flags) -> Flags:
    """From x to, in any number of moves or none."""
    links = moves | np.eye(len(moves), dtype=np.bool_)
    for _ in range(len(moves).bit_length()):
        links = links @ links
    return links
