"""Likely mistakes in a declaration's rules, found in its IR and placed by its tree."""

from collections.abc import Iterator, Sequence
from functools import singledispatch
from itertools import islice
from typing import Any

from mmmlang.compiler.overlaps import Contest, contests
from mmmlang.compiler.reachability import Use, chain_use, history_use, mixture_use
from mmmlang.errors import MmmError, Span, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.hidden.general import GeneralIR
from mmmlang.ir.hidden.plain import HmmIR, SymbolEmissions
from mmmlang.ir.mixture import FactorialIR, MixedIR, Mixture, TableIR
from mmmlang.ir.rules import Rules
from mmmlang.syntax import tree
from mmmlang.syntax.groups import each_rule

Warnings = Iterator[MmmError]
Block = tree.Declaration | tree.Part | tree.Table | tree.States

_MOST_LISTED = 5
_MOST_WARNINGS = 10


def declaration_warnings(written: tree.Declaration, model: object) -> list[MmmError]:
    """The first few, and then how many more there are."""
    found = _model(model, written)
    shown = list(islice(found, _MOST_WARNINGS))
    shown.sort(key=lambda warning: warning.span.start if warning.span else 0)
    if more := sum(1 for _ in found):
        shown.append(MmmError(f"this model has {counted(more, 'more warning')}", written.span))
    return shown


def _items(block: Block, kind: type) -> list[Any]:
    return [item for item in block.body if isinstance(item, kind)]


@singledispatch
def _model(model: object, written: tree.Declaration) -> Warnings:
    """A kind of model that registers nothing here has no warnings."""
    return iter(())


@_model.register
def _chain(model: ChainIR, written: tree.Declaration) -> Warnings:
    given, use = chain_use(model)
    if use.complete:
        yield from _unreached(_items(written, tree.Symbol), written, model.alphabet, given)
    yield from _rules(written, model.rules, model.alphabet, use, model.final)


@_model.register
def _mixed(model: MixedIR, written: tree.Declaration) -> Warnings:
    alphabet, tables = model.alphabet, model.tables
    (given,), (uses,) = mixture_use(
        [tables], [len(alphabet)], model.smooth, model.end, final=[model.final]
    )
    yield from _unreached(_items(written, tree.Symbol), written, alphabet, given)
    yield from _tables(_items(written, tree.Table), tables, [alphabet], uses)


@_model.register
def _classifier(model: ClassifierIR, written: tree.Declaration) -> Warnings:
    for arrow, own in zip(_items(written, tree.Arrow), model.models, strict=True):
        yield from _model(own, arrow.target)


@_model.register
def _hmm(model: HmmIR, written: tree.Declaration) -> Warnings:
    if isinstance(model.transitions, GeneralIR):
        given, use = history_use(model.rules, model.transitions, len(model.states))
        states = [arrow.source for arrow in _items(written, tree.Arrow)]
        yield from _unreached(states, written, model.states, given, "state")
        yield from _rules(written, model.rules, model.states, use) if len(model.rules) else ()
    else:
        yield from _first_order_hmm(model, written)


def _first_order_hmm(model: HmmIR, written: tree.Declaration) -> Warnings:
    mixtures, sizes = [(TableIR(0, 1, 1.0, model.rules),)], [len(model.states)]
    if isinstance(model.emissions, SymbolEmissions):
        mixtures.append((TableIR(0, 0, 1.0, model.emissions.rules),))
        sizes.append(len(model.emissions.alphabet))
    given, uses = mixture_use(mixtures, sizes, backoff=False)
    if model.alphabet is not None:
        yield from _unreached(_items(written, tree.Symbol), written, model.alphabet, given[1])
    states = [arrow.source for arrow in _items(written, tree.Arrow)]
    yield from _unreached(states, written, model.states, given[0], "state")
    yield from _rules(written, model.rules, model.states, uses[0][0])


@_model.register
def _factorial(model: FactorialIR, written: tree.Declaration) -> Warnings:
    parts = model.parts
    moves = [part.moves_over for part in parts]
    mixtures = [part.transitions for part in parts] + [p.emissions for p in parts if p.emissions]
    sizes = [len(each) for each in moves] + [len(p.alphabet) for p in parts if p.emissions]
    final = [] if model.hidden else [part.final for part in parts]
    given, uses = mixture_use(mixtures, sizes, model.smooth, final=final)
    emitting = iter(range(len(parts), len(mixtures)))
    for own, (block, part) in enumerate(zip(_items(written, tree.Part), parts, strict=True)):
        seen = next(emitting) if part.emissions else own
        if part.measures is None:
            yield from _unreached(_items(block, tree.Symbol), written, part.alphabet, given[seen])
        for states in _items(block, tree.States):
            yield from _unreached(
                _items(states, tree.Symbol), written, moves[own], given[own], "state"
            )
        tables = _items(block, tree.Table)
        yield from _tables([t for t in tables if t.lag], part.transitions, moves, uses[own])
        if part.emissions:
            yield from _tables([t for t in tables if not t.lag], part.emissions, moves, uses[seen])


def _tables(
    written: list[tree.Table], tables: Mixture, sources: Sequence[Alphabet], uses: list[Use]
) -> Warnings:
    for block, table, use in zip(written, tables, uses, strict=True):
        if table.weight:
            yield from _rules(block, table.rules, sources[table.source], use)
        else:
            hint = "its weight is 0, and fit keeps that"
            yield MmmError("the rules of this table can never apply", block.span, hint)


def _unreached(
    written: list[tree.Symbol],
    declaration: tree.Declaration,
    alphabet: Alphabet,
    given: set[int],
    noun: str = "symbol",
) -> Warnings:
    names = [name for index, name in enumerate(alphabet.names) if index not in given]
    if names:
        own = (symbol.span for symbol in written if symbol.name == names[0])
        place = next(own, (declaration.over or declaration).span)
        subject, them = (noun, "it") if len(names) == 1 else (f"{noun}s", "them")
        hint = f"no rule that can apply gives {them} any weight"
        yield MmmError(f"the {subject} {_listed(names)} cannot be reached", place, hint)


def _rules(
    block: Block, rules: Rules, sources: Alphabet, use: Use, final: Sequence[int] = ()
) -> Warnings:
    written = each_rule(block.body)

    def spelt(history: Sequence[int]) -> str:
        return ":".join(sources.names[code] if code < len(sources) else "*" for code in history)

    if use.unmatched:
        histories = [spelt(each) for each in sorted(use.unmatched, key=lambda h: (len(h), h))]
        histories = histories if use.complete else histories[:_MOST_LISTED]  # the count is unknown
        subject = "history" if len(histories) == 1 else "histories"
        hint = f"add a rule such as {histories[0]}:{{...}}"
        if isinstance(block, tree.Table):
            hint += ", or the default :{...}"
        elif _could_back_off(block, rules):
            hint += ", or use backoff=true"
        if _is_dead_end(block, rules, last := min(use.unmatched, key=lambda h: (len(h), h))[-1]):
            hint += f"; if sequences stop there, declare it with final=[{spelt([last])}]"
        message = f"no rule matches the {subject} {_listed(histories)}, so equal weights apply"
        yield MmmError(message, block.span, hint)
    lost = {contest.rule: contest for contest in contests(rules, len(sources))}
    for index, rule in enumerate(written):
        if final and rule.key and (last := int(rules.keys[index, -1])) in final:
            if rules.targets[rules.starts[index] : rules.starts[index + 1]].tolist() != [last]:
                yield _never(rule, f"{sources.names[last]!r} is final, so it is never left")
        elif (contest := lost.get(index)) and not contest.keeps_any:
            yield _never(rule, _shadowed(contest, written, spelt(contest.history)))
        elif use.complete and index not in use.applied and rule.key:  # a spare default does no harm
            yield _never(rule, "sampling never reaches a history that this rule would take")
        elif contest and contest.winner is not None:
            winner = written[contest.winner]
            message = f"the patterns {_key(rule).text!r} and {_key(winner).text!r} overlap"
            yield MmmError(message, _key(rule), _wins(winner, spelt(contest.history)))


def _is_dead_end(block: Block, rules: Rules, symbol: int) -> bool:
    """Whether this is a chain in which no key could end in the symbol."""
    if not isinstance(block, tree.Declaration) or block.kind != "chain" or block.name is None:
        return False
    return not rules.patterns and symbol not in rules.keys[:, -1]


def _could_back_off(block: Block, rules: Rules) -> bool:
    if not isinstance(block, tree.Declaration) or block.name is None:
        return False
    if block.kind != "chain" and rules.order < 2:
        return False
    is_set = any(name.text == "backoff" for name, _ in block.options)
    return not is_set and bool(rules.orders.min() < rules.order)


def _never(rule: tree.Rule, hint: str) -> MmmError:
    return MmmError(f"the rule for {_key(rule).text!r} can never apply", _key(rule), hint)


def _shadowed(contest: Contest, written: list[tree.Rule], history: str) -> str:
    if contest.winner is None:
        return "it matches no symbol"
    return f"other keys take all that it matches: {_wins(written[contest.winner], history)}"


def _wins(winner: tree.Rule, history: str) -> str:
    return f"{_key(winner).text!r} wins after {history!r}"


def _key(rule: tree.Rule) -> Span:
    key = rule.span.text.partition("{")[0].rstrip() or rule.span.text
    return rule.span._replace(end=rule.span.start + len(key))


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name) for name in names[:_MOST_LISTED]]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown):,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
