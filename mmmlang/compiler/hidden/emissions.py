"""What the states of a declared hmm emit: symbols, a family of numbers, or channels of those."""

from collections.abc import Sequence
from typing import Any

from mmmlang.compiler.body import Body
from mmmlang.compiler.hidden.families import compile_family
from mmmlang.compiler.rules import Names, compile_rules
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.hidden.plain import Emissions, SymbolEmissions
from mmmlang.runtime.emissions.channels import Channels, some_symbols
from mmmlang.syntax import tree


def compile_emissions(body: Body, states: Names, series: str) -> Emissions:
    """`series` is what a mean calls its own earlier steps, where no channel has a name."""
    targets: list[Any] = [arrow.target for arrow in body.items(tree.Arrow)]
    for target in targets:
        if isinstance(target, tree.Declaration):
            raise MmmError("a state emits {weights}, or a family such as normal(...)", target.span)
    _require_alike(targets)
    if isinstance(targets[0], tree.Channels):
        return _channels(body, states, targets)
    if isinstance(targets[0], tree.Rule):
        return _symbols(body, states, targets, body.alphabet())
    _refuse_symbols(body)
    return compile_family(targets, series)


def _require_alike(targets: Sequence[Any]) -> None:
    for target in targets:
        if type(target) is not type(targets[0]):
            raise MmmError("every state must emit the same kind of thing", target.span)


def _refuse_symbols(body: Body) -> None:
    body.allow(tree.Rule, tree.Arrow)
    body.refuse_over()


def _symbols(body: Body, states: Names, rules: list[tree.Rule], alphabet: Alphabet) -> Emissions:
    symbols = Names(alphabet, "symbol", body.where)
    return SymbolEmissions(alphabet, compile_rules(rules, states, symbols))


def _channels(body: Body, states: Names, targets: list[tree.Channels]) -> Emissions:
    by_name = _by_channel(targets)
    has_symbols = any(isinstance(own[0], tree.Rule) for own in by_name.values())
    alphabet = body.alphabet() if has_symbols else None
    if alphabet is None:
        _refuse_symbols(body)
    parts = []
    for name, written in by_name.items():
        _require_alike(written)
        if alphabet is not None and isinstance(written[0], tree.Rule):
            _symbols(body, states, written, alphabet)  # refuses a name that is not declared
            used = {symbol.casefold() for rule in written for symbol, _ in rule.weights}
            own = some_symbols(alphabet, {n for n in alphabet.names if n.casefold() in used})
            parts.append(_symbols(body, states, written, own))
        else:
            parts.append(compile_family(written, name))
            if parts[-1].series[0].size:
                hint = "give each of its numbers a channel"
                raise MmmError("a channel is one column, not a vector", written[0].span, hint)
    return Channels(tuple(by_name), tuple(parts), alphabet)


def _by_channel(targets: list[tree.Channels]) -> dict[str, list[Any]]:
    """What each state emits in each channel. States may list their channels in any order."""
    names = {each.name.text.casefold(): each.name.text for each in targets[0].channels}
    by_name: dict[str, list[Any]] = {name: [] for name in names.values()}
    for target in targets:
        own = [each.name.text.casefold() for each in target.channels]
        if sorted(own) != sorted(names) or "" in own:
            hint = f"name each of these once: {', '.join(names.values())}"
            raise MmmError("every state must have the same channels", target.span, hint)
        for name, each in zip(own, target.channels, strict=True):
            by_name[names[name]].append(each.emission)
    return by_name
