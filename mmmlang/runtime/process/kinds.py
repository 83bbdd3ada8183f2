"""Each kind of model as a process."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mmmlang import limits
from mmmlang.ir.arrays import Flags, Floats, Ints, flags_of
from mmmlang.ir.rules import NOTHING
from mmmlang.runtime.chains.contexts import Belief, Successors, reachable
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.chains.moves import chain_moves
from mmmlang.runtime.chains.resolver import resolve_all
from mmmlang.runtime.chains.table import ChainTable
from mmmlang.runtime.mixture.histories import continuations
from mmmlang.runtime.mixture.network import Network, distributions
from mmmlang.runtime.process.graph import edges_of
from mmmlang.runtime.process.process import Allowed, Moves, Process, Step, merged
from mmmlang.runtime.transitions.dynamics import Dynamics


class Mix(NamedTuple):
    """A chain's setting at one step."""

    orders: tuple[float, ...]  # the probability of each whole order
    shares: tuple[float, ...]  # and of each table


class ChainProcess(Process):
    """A state is a context. The tables have the same keys, and none is used above `highest`."""

    def __init__(
        self,
        tables: Sequence[ChainTable],
        forgets: bool,
        belief: Belief,
        orders: Sequence[tuple[float, ...]],
        shares: Sequence[tuple[float, ...]] = ((1.0,),),
    ) -> None:
        """`orders` are cycled, and the last of `shares` holds after the others."""
        self._tables, self._forgets, self._orders, self._shares = tables, forgets, orders, shares
        self._highest = max(k for each in set(orders) for k, chance in enumerate(each) if chance)
        self.start, self.weights = belief
        self.lead, self.period = len(shares) - 1, len(orders)

    def setting(self, step: int) -> Mix:
        return Mix(self._orders[step % self.period], self._shares[min(step, self.lead)])

    def listed(self) -> Successors | None:
        if len(self._tables) > 1:
            return None
        belief = Belief(self.start, self.weights)
        return reachable(self._tables[0], self._forgets, np.array(self._orders[0]), belief)

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        allowed, pieces = flags_of(step.allowed[0], self._tables[0].symbols), []
        if not step.may_end and self._tables[0].end != NOTHING:
            allowed[self._tables[0].end] = False
        if self._tables[0].rest[0] > 0 and len(states) * int(allowed.sum()) > 2 * room:
            return None  # smoothed, so nearly every state has every move
        mix = step.setting or self.setting(0)
        for table, share in zip(self._tables, mix.shares, strict=True):
            orders = np.array(mix.orders) * share
            if (found := chain_moves(table, orders, states, allowed, room)) is None:
                return None
            parent, symbol, masses = found
            limits.DENSE.check(len(parent) * table.order, "use a lower order")
            following = np.column_stack([states[parent], symbol])[:, 1:]
            pieces.append(Moves(parent, masses, symbol[:, None], self._trimmed(following)))
        return pieces[0] if len(pieces) == 1 else merged(pieces)

    def _trimmed(self, contexts: Ints) -> Ints:
        """Blanks the history that no key will see again, so that contexts merge."""
        table = self._tables[0]
        least = int(len(table.stay) > 0)  # the last symbol says whether the sequence is over
        contexts[:, : table.order - max(self._highest, least)] = NOTHING
        if self._forgets:
            kept = table.depth[resolve_all(table.tree, contexts, table.order)]
            unseen = np.arange(table.order, 0, -1) > np.maximum(kept, least)[:, None]
            contexts[unseen & (contexts != NOTHING)] = table.symbols
        return contexts


class NetworkProcess(Process):
    """A mixed or factorial model. A state is its history, flattened."""

    def __init__(self, network: Network, belief: Belief) -> None:
        self._network, self.parts = network, len(network.sizes)
        self.start, self.weights = belief.contexts.reshape(len(belief.weights), -1), belief.weights

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        network = self._network
        histories = states.reshape(len(states), network.memory, -1)
        fixed = np.array([own[0] if own and len(own) == 1 else NOTHING for own in step.allowed])
        if not self._fit(histories, np.flatnonzero(fixed == NOTHING).tolist(), room):
            return None
        ways = continuations(network, histories, fixed)
        moves = Moves(*ways[:3], ways.history.reshape(len(ways.parent), states.shape[1]))
        if step.may_end and all(allowed is None for allowed in step.allowed):
            return moves
        kept = step.may_end | (moves.symbols[:, 0] != network.end)
        for variable, allowed in enumerate(step.allowed):
            kept &= flags_of(allowed, network.sizes[variable])[moves.symbols[:, variable]]
        return moves.only(kept)

    def _fit(self, histories: Ints, free: list[int], room: int) -> bool:
        """Whether the moves are few enough to list, when these variables are free."""
        network, most = self._network, min(room, limits.DENSE.most // histories[0].size)
        if len(histories) * math.prod(network.sizes[free].tolist()) <= most:
            return True
        counts = np.ones(len(histories))
        for variable in free:
            if len(histories) * int(network.sizes[variable]) > room:
                return False
            tables = network.tables(variable)
            seen = histories[:, network.memory - network.lag[tables], network.source[tables]]
            counts *= np.count_nonzero(
                distributions(network, variable, seen, histories[:, -1, variable]), axis=1
            )
        return bool(counts.sum() <= most)


class HiddenProcess(Process):
    """A state is a hidden state's number, or one past them all before the first step.

    `likelihoods(part, allowed)` is allowed values x states, in logs.
    """

    def __init__(
        self,
        dynamics: Dynamics,
        filtered: Floats | None,
        likelihoods: Callable[[int, Allowed], Floats],
    ) -> None:
        self._dynamics, self._likelihoods = dynamics, likelihoods
        self.start = np.arange(dynamics.states + 1)[:, None]
        fresh = filtered is None
        self.weights = np.append(np.zeros(dynamics.states) if filtered is None else filtered, fresh)

    def kind(self, step: Step) -> Hashable:
        return None

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        dynamics = self._dynamics
        if states[0, 0] == dynamics.states:
            target, chances = np.arange(dynamics.states), dynamics.start
            parent = np.zeros(dynamics.states, np.int64)
        else:
            edges, parent = edges_of(dynamics.starts, states[:, 0])
            target, chances = dynamics.targets[edges], dynamics.chances[edges]
        column = target.astype(np.int32)[:, None]
        return Moves(parent, chances, column, column).only(chances > 0)

    def listed(self) -> Successors:
        """The hidden states, and then one that stands for the present and is never entered."""
        dynamics, states = self._dynamics, self._dynamics.states
        ahead = dynamics.start
        if not self.weights[states]:
            flows = self.weights[dynamics.sources] * dynamics.chances
            ahead = np.bincount(dynamics.targets, flows, states)
        targets = np.append(dynamics.targets, np.arange(states))
        return Successors(
            np.append(np.zeros(states), 1.0),
            np.append(dynamics.starts, len(targets)),
            targets,
            np.append(dynamics.chances, ahead),
            targets,
            self.start,
        )

    def evidence(self, states: Ints, step: Step) -> Floats:
        logs = np.zeros(len(states))
        for part, allowed in enumerate(step.allowed):
            if allowed == ():  # two pins on one step disagree
                logs[:] = -np.inf
            elif allowed is not None:
                own = self._likelihoods(part, allowed)[:, states[:, 0]]
                logs += np.logaddexp.reduce(own, axis=0)
        return logs


class StoppingProcess(Process):
    """A sequence that stops at a final symbol, as one in which `end` follows that symbol.

    The inner states must have the latest symbol last. `end` may be one past the real symbols.
    """

    def __init__(self, inner: Process, final: Sequence[int], end: int) -> None:
        self._inner, self._final, self._end = inner, final, end
        self.start, self.weights = inner.start, inner.weights
        self.lead, self.period = inner.lead, inner.period

    def setting(self, step: int) -> Any:
        return self._inner.setting(step)

    def listed(self) -> Successors | None:
        """The inner process stays on a final symbol, so that one edge only changes its symbol."""
        if (inner := self._inner.listed()) is None:
            return None
        is_over = np.isin(inner.rows[:, -1], self._final).repeat(np.diff(inner.starts))
        return inner._replace(symbol=np.where(is_over, self._end, inner.symbol))

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        is_over = np.isin(states[:, -1], self._final)
        over, going = np.flatnonzero(is_over), np.flatnonzero(~is_over)
        allowed = step.allowed[0]
        if not step.may_end or (allowed is not None and self._end not in allowed):
            over = over[:0]
        pieces = [Moves(over, np.ones(len(over)), np.full((len(over), 1), self._end), states[over])]
        if len(going):
            if (inner := self._inner.moves(states[going], step, room)) is None:
                return None
            pieces.append(inner._replace(parent=going[inner.parent]))
        return merged(pieces)


class ClockedProcess(Process):
    """A process whose setting changes, as a steady one. A state also says which setting is next."""

    def __init__(self, inner: Process) -> None:
        self._inner, self.weights = inner, inner.weights
        self.start = np.column_stack([inner.start, np.zeros(len(inner.start), np.int32)])

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        inner, pieces = self._inner, []
        for now in np.unique(states[:, -1]).tolist():
            own = np.flatnonzero(states[:, -1] == now)
            moves = inner.moves(states[own, :-1], step._replace(setting=inner.setting(now)), room)
            if moves is None:
                return None
            room -= len(moves.parent)
            then = now + 1 if now + 1 < inner.lead + inner.period else inner.lead
            following = np.column_stack([moves.following, np.full(len(moves.parent), then)])
            pieces.append(moves._replace(parent=own[moves.parent], following=following))
        # Two tables of a blend can each give a symbol. Those moves become one.
        moves = merged(pieces)
        which = distinct_rows(np.column_stack([moves.parent, moves.symbols]))[1]
        firsts = np.unique(which, return_index=True)[1]
        return moves.only(firsts)._replace(chance=np.bincount(which, moves.chance))


_ENDED = -1


class CountdownProcess(Process):
    """Pins counted back from the end of a sequence whose length is not known beforehand.

    A state also holds how many values are still to come, or `far` if that is more than any pin
    counts back. Each sequence has one such path, so its probability is unchanged.
    """

    def __init__(self, inner: Process, end: int, symbols: int, pins: dict[int, Allowed]) -> None:
        self._inner, self._end, self._far = inner, end, 1 - min(pins)
        self._allowed = {-back: flags_of(allowed, symbols) for back, allowed in pins.items()}
        left = np.repeat([self._far - 1, self._far], len(inner.start))
        self.start = np.column_stack([np.tile(inner.start, (2, 1)), left])
        self.weights = np.tile(inner.weights, 2)

    def moves(self, states: Ints, step: Step, room: int) -> Moves | None:
        going, ended = (np.flatnonzero((states[:, -1] == _ENDED) == is_) for is_ in (False, True))
        pieces = [
            Moves(ended, np.ones(len(ended)), np.full((len(ended), 1), self._end), states[ended])
        ]
        if len(going):
            if (inner := self._inner.moves(states[going, :-1], step, room)) is None:
                return None
            left, symbol = states[going[inner.parent], -1], inner.symbols[:, 0]
            kept = (symbol == self._end) == (left == 0)
            for back, allowed in self._allowed.items():
                kept &= (left != back) | allowed[symbol]
            for after, edges in ((left - 1, kept), (left, kept & (left == self._far))):
                following = np.column_stack([inner.following, after])
                moves = Moves(going[inner.parent], inner.chance, inner.symbols, following)
                pieces.append(moves.only(edges))
        return merged(pieces)

    def may_stop(self, states: Ints) -> Flags:
        return np.asarray(states[:, -1] <= 0)
