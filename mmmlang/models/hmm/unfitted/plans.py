"""What an unfitted model will read and emit, settled by a look at all of its data."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.data.inputs import Sheet, learn_levels, sheet_of, terms_for, text_values
from mmmlang.data.measurements import measurements_of
from mmmlang.data.misreadings import refuse_measurements
from mmmlang.data.numbers import emission_for
from mmmlang.data.rows import emitted_columns, needs_table
from mmmlang.data.symbols import alphabet_for, learn_alphabet, occurring, tokens_of
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.hidden.layout import Layout, Series
from mmmlang.ir.hidden.parameters import REAL
from mmmlang.ir.hidden.terms import Levels, Term
from mmmlang.ir.values import Value
from mmmlang.models.hmm.settings import Settings
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.runtime.emissions.channels import some_symbols
from mmmlang.runtime.emissions.distributions.counts import Binomial, up_to
from mmmlang.runtime.emissions.zeros import may_have_zeros, with_zero
from mmmlang.values.arguments import refuse_others


class Wish(NamedTuple):
    """One channel, or all that a model without channels emits."""

    emit: str
    series: Series
    mean_terms: tuple[Term, ...] = ()
    components: int = 1
    has_zeros: bool = False
    trials: float | str | None = None


class Plan(NamedTuple):
    layout: Layout
    wishes: tuple[Wish, ...]
    alphabet: Alphabet | None = None  # of all the channels of symbols


class _Survey:
    """Looks at the data a batch at a time. A column without a name is called ""."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.emit: dict[str, str] = {}  # by column
        self.symbols: dict[str, dict[Value, None]] = defaultdict(dict)
        self.texts: dict[str, set[str]] = defaultdict(set)
        self.with_zeros: set[str] = set()
        self.highest: dict[str, float] = {}  # of each column that has any number

    def look_at(self, batch: Any) -> None:
        settings, sheet = self._settings, sheet_of(batch)
        named = tuple(settings.emit) if isinstance(settings.emit, Mapping) else ()
        if sheet is None and (settings.inputs or len(named) > 1):
            raise needs_table("data", (*named, *settings.inputs))
        self.emit = self.emit or self._families(sheet)
        for name, emit in self.emit.items():
            if emit == "symbols":
                tokens = tokens_of(batch if sheet is None else sheet.column(name))
                refuse_measurements(found := occurring(tokens), len(tokens.data.steps))
                self.symbols[name].update(dict.fromkeys(found))
                continue
            if sheet is None:
                numbers = measurements_of(batch, 0).data.steps
            else:
                numbers = sheet.numbers(
                    name, "name a family for each column that is emitted: emit={...}"
                )
            if not np.isnan(numbers).all():
                self.highest[name] = max(np.nanmax(numbers), self.highest.get(name, 0.0))
            if (numbers == 0).any():
                self.with_zeros.add(name)
        if sheet is not None:
            for name in settings.inputs:
                self.texts[name] |= text_values(sheet, name)

    def _families(self, sheet: Sheet | None) -> dict[str, str]:
        emit, inputs = self._settings.emit, self._settings.inputs
        if isinstance(emit, Mapping):
            return dict(emit)
        if sheet is None:
            return {"": emit or "normal"}
        for name in inputs:
            sheet.column(name)  # a misspelt one is refused before it is taken to be emitted
        if not (names := emitted_columns(sheet, inputs)):
            raise MmmError("data has no column to emit, besides the inputs")
        if emit is None and self._settings.may_be_symbols:
            emit = emission_for({name: sheet.column(name) for name in names})
        return dict.fromkeys(names, emit or "normal")


def plan_for(settings: Settings, data: Any, symbols: Any) -> Plan:
    survey = _Survey(settings)
    for _ in Parsed(data).each(survey.look_at):
        pass
    levels, names = learn_levels(survey.texts), tuple(survey.emit)
    for column, values in levels:
        if len(values) == 1:
            message = f"the input {column!r} is always {values[0]!r}, so nothing can depend on it"
            raise MmmError(message, hint="leave it out")
    move_terms = terms_for(settings.moves.inputs or (), levels)
    is_vector = len(names) > 1 or settings.covariance is not None
    is_vector &= set(survey.emit.values()) == {"normal"} and settings.may_be_vectors
    has_channels = isinstance(settings.emit, Mapping) or (len(names) > 1 and not is_vector)
    settings.check_channels(survey.emit)
    if has_channels or not survey.symbols:
        refuse_others({"symbols": symbols}, (), "a model that has channels or emits numbers")
    if has_channels:
        alphabet, alphabets = _channel_alphabets(survey.symbols)
    else:
        alphabet, alphabets = None, {n: alphabet_for(v, symbols) for n, v in survey.symbols.items()}
    wishes = tuple(
        Wish(emit, Series(alphabets[name]))
        if emit == "symbols"
        else _wish(settings, survey, name, levels)
        for name, emit in survey.emit.items()
    )
    if is_vector:
        wishes = (wishes[0]._replace(series=Series(REAL, size=len(names))),)
    series = tuple(wish.series for wish in wishes)
    has_terms = bool(move_terms) or any(each.terms for each in series)
    names = names if has_channels or (has_terms and names != ("",)) else ()
    return Plan(Layout(series, names, has_channels, move_terms, levels), wishes, alphabet)


def _wish(settings: Settings, survey: _Survey, name: str, levels: Levels) -> Wish:
    kind, own = emission_kinds()[survey.emit[name]], settings.for_channel(name, survey.emit[name])
    if name not in survey.highest:
        raise MmmError(
            f"column {name!r} has no values" if name else "there is no data to learn from"
        )
    lags = tuple(Term(lag=lag) for lag in range(1, own.get("lags", 0) + 1))
    mean_terms, support = lags + terms_for(own.get("regress", ()), levels), kind.support
    ceiling: tuple[Term, ...] = ()
    if has_zeros := name in survey.with_zeros and may_have_zeros(support):
        support = with_zero(support)
    trials = own.get("trials", max(survey.highest[name], 1)) if kind is Binomial else None
    if isinstance(trials, str):
        ceiling = (Term(trials),)
    elif trials is not None:
        support = up_to(trials) if "trials" in own else support
    terms = (*kind.reads, *ceiling, *mean_terms)
    series = Series(support, terms, 0, kind.needs_history, bool(ceiling))
    return Wish(kind.name, series, mean_terms, own.get("components", 1), has_zeros, trials)


def _channel_alphabets(
    values: Mapping[str, Mapping[Value, None]],
) -> tuple[Alphabet | None, dict[str, Alphabet]]:
    """One alphabet for the model's source, and each channel's part of it."""
    own = {name: learn_alphabet(found).values for name, found in values.items()}
    # By type too, since true and 1 are equal.
    every = list(dict.fromkeys((type(v), v) for each in own.values() for v in each))
    whole = Alphabet(tuple(value for _, value in every))
    name_of = dict(zip(every, whole.names, strict=True))
    return whole if every else None, {
        name: some_symbols(whole, {name_of[type(value), value] for value in each})
        for name, each in own.items()
    }
