"""`where=`, in `sample`, `chance` and `likeliest`, for any model that has a process."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.letters import PartLetters, SymbolLetters
from mmmlang.data.pins import Pins
from mmmlang.errors import MmmError, counted
from mmmlang.ir.arrays import Ints
from mmmlang.ir.rules import NOTHING
from mmmlang.models.processes import ModelProcess, Request, process_of
from mmmlang.models.requests import SampleOptions
from mmmlang.runtime.chains.counting import distinct_rows
from mmmlang.runtime.process import solving
from mmmlang.runtime.process.constraints.constraint import Constrained, Constraint, Letters
from mmmlang.runtime.process.constraints.pinned import Pinned
from mmmlang.runtime.process.graph import END, SILENT, graph_of
from mmmlang.runtime.process.process import TooLarge
from mmmlang.values.arguments import wrong
from mmmlang.values.operators import native

_FEW_PINS = 4  # up to this many are told apart when constraints conflict
_MOST_GROUPS = 200  # tried in turn, smallest first. Past that, members are dropped one by one
_SMALLER = "use a smaller n, a lower order or fewer constraints"
_NO_CEILING = "use fewer beats, a lower order, or an n so large that it is never reached"
_SHAPES = 'a constraint such as contains("a:b"), a list of them, or a record of them by part'


class _Demand(NamedTuple):
    title: str
    constraint: Constraint
    letters: Letters


def constraints_in(where: Any, field: str | None = None) -> Iterator[tuple[str | None, Constraint]]:
    """Each with the part or field that it is about."""
    if isinstance(where := native(where), Constraint):
        yield field, where
    elif isinstance(where, Mapping) and field is None:
        for name, own in where.items():
            yield from constraints_in(own, str(name))
    elif isinstance(where, list | tuple):
        for each in where:
            yield from constraints_in(each, field)
    elif where is not None:
        raise wrong("where", _SHAPES, where)


class Question:
    """A model's sequences of up to `n` steps that meet some constraints and pins."""

    def __init__(
        self, source: ModelProcess, verb: str, n: int, where: Any, pins: Pins | None
    ) -> None:
        self._source, constraints = source, list(constraints_in(where))
        if not source.alphabets:
            hint = "it needs one symbol a step; fit the model to rounded values, or to steps(table)"
            asked = "where=" if verb == "sample" else f"{verb}()"
            raise MmmError(f"{asked} does not apply to a model that emits numbers", hint=hint)
        with _smaller_hinted():
            chain = source.successors(verb, n + 1)
        self._symbols = chain.symbol.reshape(len(chain.target), -1)
        self._has_one_start = np.count_nonzero(chain.start) == 1
        letter, rows, letters = self._letters(self._symbols[:, -len(source.alphabets) :])
        self._free = Constrained(graph_of(chain, letter, len(rows)), n, source.end != NOTHING)
        # A chance is that of a free sample, and pins alone work as they do in any sample.
        if constraints and verb != "chance":
            self._free = self._free._replace(must_end=self._free.has_end)
        self._demands = [
            _Demand(own.title, own, letters)
            if field is None
            else _Demand(f"{own.title} on {field}", own, letters.field(field))
            for field, own in constraints
        ]
        self._demands += self._pinned(pins, rows, letters) if pins else []
        self._whole = _under(self._free, self._demands)

    def _letters(self, shown: Ints) -> tuple[Ints, Ints, SymbolLetters | PartLetters]:
        """Each edge's letter, each letter's symbols, and what they stand for."""
        source = self._source
        if not source.parts:
            symbols = np.arange(len(source.alphabets[0]))
            letter = np.where(shown[:, 0] == source.stop, END, shown[:, 0])
            return letter, symbols[:, None], SymbolLetters(source.alphabets[0], symbols, source.end)
        letter, gives = np.full(len(shown), SILENT), shown[:, 0] != SILENT
        rows, letter[gives], _ = distinct_rows(shown[gives])
        return letter, rows, PartLetters(source.parts, source.alphabets, rows)

    def _pinned(self, pins: Pins, rows: Ints, letters: Letters) -> list[_Demand]:
        demands, source = [], self._source
        for part, own in enumerate(pins.by_part):
            of_part = f" on {source.parts[part]}" if source.parts else ""
            groups = {f"pin {key}": {key: own[key]} for key in own}
            for title, group in (groups if len(own) <= _FEW_PINS else {"the pin": own}).items():
                pinned = Pinned(group, rows[:, part], source.end)
                demands.append(_Demand(title + of_part, pinned, letters))
        return demands

    def chance(self) -> float:
        with _smaller_hinted(self._whole.sets_length):
            return min(1.0, math.exp(solving.log_chance(self._whole)))

    def sample(self, request: Request) -> Any:
        request.check_size(
            1 if self._source.stop != NOTHING or self._whole.sets_length else request.n
        )
        with _smaller_hinted(self._whole.sets_length):
            found = solving.draws(self._whole, request.draws, request.rng)
        return self._shown(found, request)

    def likeliest(self, request: Request) -> tuple[Any, list[float]]:
        """The sequences as `sample` would give them, and the log of each one's chance."""
        if not self._has_one_start:
            hint = "each way to fill the gap would be ranked apart; give a history without one"
            raise MmmError("likeliest() cannot follow recent missing observations", hint=hint)
        with _smaller_hinted(self._whole.sets_length):
            found = solving.likeliest(self._whole, request.draws)
        return self._shown(found, request), [each.log for each in found or ()]

    def _shown(self, found: list[solving.Found] | None, request: Request) -> Any:
        if found is None:
            raise self._conflict()
        drawn: Any = [self._symbols[x.edges].astype(np.int64) for x in found[: request.draws]]
        if self._source.stop == NOTHING and not self._whole.sets_length:
            shape = len(drawn), request.n, self._symbols.shape[1]
            drawn = np.array(drawn, np.int64).reshape(shape)
        return self._source.shown(drawn, request)

    def _is_impossible(self, group: Sequence[_Demand]) -> bool:
        # Without the constraint that sets the length, the others are not held to `n` steps.
        problem = _under(self._free._replace(any_length=self._whole.sets_length), group)
        try:
            return solving.draws(problem, 1, np.random.default_rng(0)) is None
        except TooLarge:
            return False

    def _smallest_conflict(self) -> Sequence[_Demand]:
        group = self._demands
        sizes = range(1, len(group))
        groups = itertools.chain.from_iterable(itertools.combinations(group, k) for k in sizes)
        for each in itertools.islice(groups, _MOST_GROUPS):
            if self._is_impossible(each):
                return each
        for member in self._demands if next(groups, None) else ():
            if self._is_impossible(others := [each for each in group if each is not member]):
                group = others
        return group

    def _conflict(self) -> MmmError:
        if self._free.must_end and self._is_impossible([]):
            message = f"no sequence of this model ends within {counted(self._free.n, 'step')}"
            return MmmError(message, hint="where= gives whole sequences; use a larger n")
        *others, last = (each.title for each in self._smallest_conflict())
        is_ceiling = self._source.stop != NOTHING or self._whole.sets_length
        steps = f"in {'up to ' if is_ceiling else ''}{counted(self._free.n, 'step')}"
        if not others:
            hint = (
                "the model gives no such sequence a chance; try another n, or fit it with smooth="
            )
            return MmmError(f"{last} is impossible {steps}", hint=hint)
        hint = "loosen or leave out one of them" + (", or use a larger n" if is_ceiling else "")
        return MmmError(
            f"{', '.join(others)} and {last} are impossible together {steps}", hint=hint
        )


def question_of(model: Any, verb: str, n: int, where: Any, pin: Any, after: Any) -> Question:
    source = process_of(model, after, verb).for_constraints(verb)
    return Question(source, verb, n, where, None if pin is None else source.pins(pin, n))


def sample_constrained(
    model: Any, n: int, count: int | None, options: SampleOptions, where: Any, pin: Any
) -> Any:
    options.allow(model.noun, *process_of(model, options.after, "sample").takes)
    question = question_of(model, "sample", n, where, pin, options.after)
    return question.sample(Request(n, count, options))


def _under(process: Constrained, demands: Sequence[_Demand]) -> Constrained:
    for _, constraint, letters in demands:
        process = constraint.applied(process, letters)
    return process


@contextmanager
def _smaller_hinted(is_ceiling: bool = False) -> Iterator[None]:
    try:
        yield
    except TooLarge as large:
        raise large.limit.error(_NO_CEILING if is_ceiling else _SMALLER) from None
