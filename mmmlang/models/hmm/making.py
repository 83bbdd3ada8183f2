"""What `hmm(...)` makes: a model to fit, or one from arrays."""

from typing import Any

from mmmlang import limits
from mmmlang.data.folders import Parsed, learn_symbols
from mmmlang.data.numbers import NumberReader, emission_for
from mmmlang.data.rows import RowEncoder
from mmmlang.data.symbols import encode, learn_alphabet, no_data, occurring, tokens_of
from mmmlang.errors import MmmError, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.hidden.layout import Series
from mmmlang.ir.hidden.parameters import COUNT, names_of
from mmmlang.ir.hidden.plain import Emissions, HmmIR, numbered_states
from mmmlang.models.hmm.from_arrays import ir_from_arrays
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.moves import blank_transitions
from mmmlang.models.hmm.settings import Settings
from mmmlang.models.hmm.training import (
    Blank,
    HmmOptions,
    baum_welch,
    names_in,
    scored_steps,
    with_states,
)
from mmmlang.models.hmm.unfitted.blanks import any_symbol, blank_emissions, blank_numbers
from mmmlang.models.hmm.unfitted.plans import Plan, Wish, plan_for
from mmmlang.models.model import Untrained
from mmmlang.runtime.emissions import emission_kinds
from mmmlang.runtime.execution.repeats import without_repeats
from mmmlang.runtime.execution.shards import Shards
from mmmlang.runtime.transitions.topologies import TOPOLOGIES
from mmmlang.values.arguments import refuse_others


def hmm_from_arrays(start: Any, transitions: Any, emissions: Any, emit: str | None) -> Hmm:
    return Hmm(ir_from_arrays(start, transitions, emissions, emit))


class UntrainedHmm(Untrained):
    fit_options = HmmOptions
    noun_in_fit = "an hmm"
    is_hidden = True

    def __init__(self, settings: Settings, plan: Plan | None = None) -> None:
        """Without `emit`, the data decides between symbols and normal numbers."""
        super().__init__("hmm", **settings.given())
        settings.check()
        self._settings, self._plan = settings, plan
        # A classifier gives every class all the symbols, unless a plan has seen to that.
        self.emit = settings.emit or "symbols" if settings.reads_plainly else "as planned"

    def suited_to(self, data: Any, symbols: Any) -> "UntrainedHmm":
        """This model with all that depends on the data settled, such as its kind of emission."""
        settings = self._settings
        if not settings.reads_plainly:
            return self if self._plan else UntrainedHmm(settings, plan_for(settings, data, symbols))
        if settings.emit is not None:
            return self
        emit = "normal"
        if settings.may_be_symbols:
            emit = "symbols" if symbols is not None else emission_for(data)
        return UntrainedHmm(settings._replace(emit=emit))

    def fitted(self, data: Any, options: HmmOptions) -> Hmm:
        if (suited := self.suited_to(data, options.symbols)) is not self:
            return suited.fitted(data, options)
        states = self._state_alphabet(options.states)
        limits.DENSE.check(
            0 if self._settings.in_order else 10 * len(states) ** 2, 'try topology="left-right"'
        )
        if (plan := self._plan) is None:
            shards, blank, columns = self._read(data, options, states)
        else:
            shards = with_states(RowEncoder(plan.layout).shards(data), options, states)
            scored_steps(plan.layout, shards, 0)
            blank = blank_emissions(
                plan, len(states), shards.sample.data.steps, self._settings.covariance
            )
            if all(wish.emit == "symbols" for wish in plan.wishes) and len(shards) == 1:
                shards = Shards(map(without_repeats, shards))
            columns = () if plan.layout.has_channels else plan.layout.names
        return self.fitted_to_shards(states, shards, blank, options, columns)

    def fitted_to_symbols(self, data: Shards, alphabet: Alphabet, options: HmmOptions) -> Hmm:
        states = self._state_alphabet(None)
        return self.fitted_to_shards(states, data, any_symbol(alphabet, len(states)), options)

    def fitted_to_shards(
        self,
        states: Alphabet,
        data: Shards,
        blank: Emissions,
        options: HmmOptions,
        columns: tuple[str, ...] = (),
    ) -> Hmm:
        settings, layout = self._settings, self._plan and self._plan.layout
        allowed = TOPOLOGIES[settings.topology or "ergodic"](len(states))
        terms = layout.move_terms if layout else ()
        moves = blank_transitions(allowed, len(states), settings.moves, terms)
        rules, transitions = moves.finished()
        shared = settings.shared or ()
        shared = names_in(shared, "shared", names_of(blank.parameters())) if shared else ()
        levels = layout.levels if layout else ()
        model = HmmIR(states, rules, blank, "learned", columns, transitions, levels, shared)
        how = Blank(settings.in_order, settings.shrink or 0.0)
        return Hmm(*baum_welch(model, moves, data, options, how))

    def _state_alphabet(self, known: Any) -> Alphabet:
        """Known states give their names, and numbers fill in for any that are never named."""
        named = [] if known is None else occurring(tokens_of(known, "states"))
        count = self._settings.states or len(named) or 2
        if len(named) > count:
            raise MmmError(
                f"states= names {counted(len(named), 'state')}, but the model has {count}"
            )
        if not named or set(named) <= set(range(count)):
            return numbered_states(count)
        learned = learn_alphabet(named)
        if self._settings.in_order:  # left to right is the order in which they first occur
            tokens = tokens_of(known, "states")
            codes = dict.fromkeys(encode(tokens, learned, "state").steps.tolist())
            learned = Alphabet(tuple(learned.values[code] for code in codes if code >= 0))
        spare = [number for number in range(2 * count) if learned.find(number) is None]
        return Alphabet((*learned.values, *spare[: count - len(learned)]))

    def _read(
        self, data: Any, options: HmmOptions, states: Alphabet
    ) -> tuple[Shards, Emissions, tuple[str, ...]]:
        """The data, emissions of the right shape for it, and the names of its columns."""
        if self.emit == "symbols":
            alphabet, _, shards = learn_symbols(data, options.symbols, None)
            blank = any_symbol(alphabet, len(states))
            return with_states(shards, options, states), blank, ()
        refuse_others({"symbols": options.symbols}, (), f'emit="{self.emit}"')
        kind = emission_kinds()[str(self.emit)]
        if not kind.has_covariance:
            numbers = NumberReader(kind.support == COUNT, size=0)
        else:
            numbers = NumberReader(False, size=-1 if self._settings.covariance else None)
        steps = with_states(Parsed(data).shards(numbers), options, states)
        if not steps.observed(0):
            raise no_data(0)
        sample = steps.sample.data.steps if numbers.size else steps.sample.data.steps[:, 0]
        components = 1
        if self._settings.components is not None:
            components = self._settings.for_channel("", kind.name).get("components", 1)
        wish = Wish(kind.name, Series(kind.support), components=components)
        emissions = blank_numbers(wish, len(states), sample, self._settings.covariance)
        return steps, emissions, numbers.columns
