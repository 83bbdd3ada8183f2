"""What the states of a hidden model emit. Each family of numbers is in `runtime/emissions`."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mmmlang.ir import validation as check
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Floats, Ints, Node
from mmmlang.ir.hidden.layout import Series
from mmmlang.ir.hidden.parameters import REAL, SHARES, Parameter, Range, by_state
from mmmlang.ir.hidden.terms import UNNAMED, Sums, Term, columns_in
from mmmlang.ir.rules import Rules, rules_from_entries
from mmmlang.ir.source import weight_texts
from mmmlang.ir.stored import stored


class Emissions(Node):
    """The emissions of all the states, as a frozen dataclass. It may hold others."""

    @property
    def series(self) -> tuple[Series, ...]:
        """What it emits and reads: one, or one for each channel."""
        raise NotImplementedError

    @property
    def channels(self) -> Mapping[str, "Emissions"]:
        return {}

    @property
    def symbols(self) -> Alphabet | None:
        """Those that its source declares."""
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """What `hmm(...)` needs to make more like it."""
        raise NotImplementedError

    def shown_arrays(self) -> dict[str, Any]:
        """Arrays by state, or records of them, for `.emissions`."""
        raise NotImplementedError

    def parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def with_values(self, values: Iterator[Floats]) -> Self:
        """Takes a flat array from `values` for each of `parameters`."""
        raise NotImplementedError

    def of_states(self, states: Ints) -> Self:
        raise NotImplementedError

    def number_at(self, at: int) -> "Emissions":
        """Of a vector, one number alone."""
        raise NotImplementedError

    def texts(self, series: str = UNNAMED) -> list[str]:
        """By state, the source that follows its arrow. `series` names what is emitted."""
        raise NotImplementedError

    def validate(self, states: int) -> None:
        raise NotImplementedError

    def family(self) -> Any:
        """Its mathematics, as a `runtime.emissions.families.Family`."""
        raise NotImplementedError


@stored("symbol emissions")
@dataclass(frozen=True, eq=False)
class SymbolEmissions(Emissions):
    alphabet: Alphabet
    rules: Rules  # one for each state, in order

    @property
    def series(self) -> tuple[Series, ...]:
        return (Series(self.alphabet),)

    @property
    def symbols(self) -> Alphabet:
        return self.alphabet

    @property
    def settings(self) -> dict[str, Any]:
        return {"emit": "symbols"}

    def parameters(self) -> list[Parameter]:
        rules, size = self.rules, len(self.alphabet)
        names = [self.alphabet.names[symbol] for symbol in rules.targets.tolist()]
        shares = Parameter("symbols", rules.shares(), SHARES, rules.owners, names, rules.starts)
        return [shares._replace(absent=len(rules) * size - len(names), size=int(rules.starts[1]))]

    def with_values(self, values: Iterator[Floats]) -> Self:
        return replace(self, rules=self.rules.reweighted(next(values)))

    def of_states(self, states: Ints) -> Self:
        rules, place = self.rules, np.argsort(states)
        moved = rules_from_entries(rules.keys, place[rules.owners], rules.targets, rules.weights)
        return replace(self, rules=replace(moved, emptied=place[rules.emptied].astype(np.int32)))

    def texts(self, series: str = UNNAMED) -> list[str]:
        return weight_texts(self.rules, self.alphabet)

    def validate(self, states: int) -> None:
        check.check_alphabet(self.alphabet)
        check.check_rules(self.rules, states, len(self.alphabet), most_order=1)
        check.require(np.array_equal(self.rules.keys.ravel(), np.arange(states)), "bad emissions")


class Argument(NamedTuple):
    """A field of a family, as one state's source writes it."""

    name: str
    range: Range
    is_named: bool = False  # whether it prints with its name, since people confuse it
    aliases: tuple[str, ...] = ()
    is_learned: bool = True


def parameter(
    bounds: Range = REAL, name: str = "", *, named: bool = False, aliases: Sequence[str] = ()
) -> Any:
    """Declares a field with a number for each state. Source calls it `name`, or as the field is."""
    return dataclasses.field(metadata={"argument": Argument(name, bounds, named, tuple(aliases))})


def constant(bounds: Range) -> Any:
    """Declares a field with a number for each state that fitting leaves alone."""
    return dataclasses.field(metadata={"argument": Argument("", bounds, True, is_learned=False)})


# How a sum is written where it stands for a number with this range.
LINKS = {"positive": "exp", "unit": "logistic"}


class NumberEmissions(Emissions):
    """A dataclass whose fields are each a `parameter`. All else here follows from those."""

    name: ClassVar[str]  # in source, in `emit=` and in saved files
    support: ClassVar[Range] = REAL  # of the data
    reads: ClassVar[tuple[Term, ...]] = ()  # inputs and earlier steps that it always looks at
    needs_history: ClassVar[bool] = (
        True  # if false, it gets NaN for an earlier step that is unknown
    )
    has_covariance: ClassVar[bool] = False  # and so may emit vectors
    needs_names: ClassVar[bool] = False  # since other packages give its arguments in other ways
    # Other ways to write its arguments: their names, and a function that gives the usual ones.
    spellings: ClassVar[Mapping[tuple[str, ...], Callable[..., Mapping[str, Any]]]] = {}

    @classmethod
    @functools.cache
    def arguments(cls) -> dict[str, Argument]:
        """By field."""
        found = ((own.name, own.metadata["argument"]) for own in dataclasses.fields(cls))  # type: ignore[arg-type]
        return {field: own._replace(name=own.name or field) for field, own in found}

    @classmethod
    @functools.cache
    def learned_fields(cls) -> list[tuple[str, Range]]:
        return [(field, own.range) for field, own in cls.arguments().items() if own.is_learned]

    @classmethod
    def mean_field(cls) -> str:
        """The first that is learned, which has the shape of a step."""
        return cls.learned_fields()[0][0]

    @classmethod
    def with_sums(cls) -> "type[NumberEmissions] | None":
        """The class whose mean may be `Sums`, if this family has one."""
        return None

    @classmethod
    def blank(cls, states: int, rows: Floats, covariance: str | None) -> "NumberEmissions":
        """Equal states, of the right size for this data."""
        raise NotImplementedError

    @property
    def arrays(self) -> dict[str, Any]:
        """By field: an array by state, or sums."""
        return {field: getattr(self, field) for field in self.arguments()}

    @property
    def centres(self) -> Floats:
        """By state, the mean's field, or if that is sums, their constants."""
        first = getattr(self, self.mean_field())
        return np.asarray(first.coefficients[:, 0] if isinstance(first, Sums) else first)

    @property
    def terms(self) -> tuple[Term, ...]:
        sums = (own for own in self.arrays.values() if isinstance(own, Sums))
        return (*self.reads, *(term for own in sums for term in own.terms))

    @property
    def series(self) -> tuple[Series, ...]:
        size = sum(self.centres.shape[1:])
        return (Series(self.support, self.terms, size, self.needs_history),)

    @property
    def settings(self) -> dict[str, Any]:
        mean = getattr(self, self.mean_field())
        terms = mean.terms if isinstance(mean, Sums) else ()
        moving = {"regress": columns_in(terms), "lags": max((t.lag for t in terms), default=0)}
        return {"emit": self.name} | {name: own for name, own in moving.items() if own}

    def shown_arrays(self) -> dict[str, Any]:
        return {
            field: _columns_of(own) if isinstance(own, Sums) else own
            for field, own in self.arrays.items()
            if self.arguments()[field].is_learned or not isinstance(own, Sums)
        }

    def _learned(self) -> Iterator[tuple[str, Argument, Any]]:
        for field, argument in self.arguments().items():
            if argument.is_learned:
                yield field, argument, getattr(self, field)

    def parameters(self) -> list[Parameter]:
        found: list[Parameter] = []
        for _, argument, own in self._learned():
            if isinstance(own, Sums):
                found += _coefficients(own, argument)
            else:
                found.append(by_state(argument.name, own, argument.range, argument.aliases))
        return found

    def with_values(self, values: Iterator[Floats]) -> Self:
        changed: dict[str, Any] = {}
        for field, _, own in self._learned():
            if isinstance(own, Sums):
                columns = [next(values) for _ in own.coefficients.T]
                changed[field] = Sums(own.terms, np.column_stack(columns))
            else:
                changed[field] = np.array(next(values)).reshape(own.shape)
        return replace(self, **changed)  # type: ignore[type-var]

    def of_states(self, states: Ints) -> Self:
        return type(self)(
            *(
                own.of_rows(states) if isinstance(own, Sums) else own[states]
                for own in self.arrays.values()
            )
        )

    def texts(self, series: str = UNNAMED) -> list[str]:
        columns, is_named = [], self.needs_names
        for field, argument in self.arguments().items():
            is_named = is_named or argument.is_named  # a bare argument cannot follow a named one
            written = _texts(getattr(self, field), argument, series)
            columns.append([f"{argument.name}={text}" if is_named else text for text in written])
        return [f"{self.name}({', '.join(own)})" for own in zip(*columns, strict=True)]

    def validate(self, states: int) -> None:
        for field, (name, bounds, *_) in self.arguments().items():
            if isinstance(own := getattr(self, field), Sums):
                own.validate(states)
                continue
            check.require(own.ndim == 1, f"a {name} that is not one number")
            check.require_array(own, np.float64, 1)
            check.require(len(own) == states, f"too few or too many {name}s")
            check.require(bounds.holds(own).all(), f"a {name} that is not {bounds.phrase}")


def _columns_of(sums: Sums) -> dict[str, Floats]:
    names = [f"lag{term.lag}" if term.lag else term.label for term in sums.terms]
    if len({"intercept", *names}) <= len(names):  # a column is called "intercept" or "lag1"
        names = [f"slope of {term.text()}" for term in sums.terms]
    return dict(zip(["intercept", *names], sums.coefficients.T, strict=True))


def _coefficients(sums: Sums, argument: Argument) -> Iterable[Parameter]:
    whole = argument.name, *argument.aliases
    groups = [(), *(("slopes", term.column or "lags") for term in sums.terms)]
    for (name, values), group in zip(_columns_of(sums).items(), groups, strict=True):
        yield by_state(name, values, REAL, (*whole, *group))


def _texts(own: Floats | Sums, argument: Argument, series: str) -> list[str]:
    if not isinstance(own, Sums):
        return list(map(repr, (own.astype(int) if argument.range.is_whole else own).tolist()))
    if not argument.is_learned:  # it is a column's own value
        return [own.terms[0].text()] * len(own)
    link = LINKS.get(argument.range.name)
    return [f"{link}({text})" if link else text for text in own.texts(series)]
