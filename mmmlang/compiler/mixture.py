"""`mixed` and `factorial` declarations."""

from collections.abc import Sequence

from mmmlang import limits
from mmmlang.compiler.body import Body, added_count, end_symbol
from mmmlang.compiler.finals import final_by_part, final_symbols
from mmmlang.compiler.hmm import first_order_rules
from mmmlang.compiler.rules import Names, compile_alphabet
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.mixture import FactorialIR, MixedIR, Mixture, PartIR, TableIR
from mmmlang.syntax import tree

_EXAMPLES = {
    "lag": "lag 1 = 1 { ... }",
    "from": "from PART = 1 { ... }",
    "emit": "emit PART = 1 { ... }",
}


def compile_mixed(body: Body) -> MixedIR:
    body.allow(tree.Symbol, tree.Table)
    _allow_tables(body, "lag")
    options = body.options(("smooth", "end"), lists=("final",))
    alphabet = body.alphabet()
    names = Names(alphabet, "symbol", body.where)
    tables = _mixture(body, "lag", {"": names}, names)
    smooth, end = added_count(options.get("smooth")), end_symbol(options.get("end"), alphabet)
    return MixedIR(alphabet, tables, smooth, end, body.name, final_symbols(body, names, end))


def compile_factorial(body: Body) -> FactorialIR:
    body.allow(tree.Part)
    smooth = added_count(body.options(("smooth",), lists=("final",)).get("smooth"))
    written = body.items(tree.Part)
    if not written:
        raise MmmError(f"{body.title} has no parts", body.span, "add: part soprano { ... }")
    compile_alphabet((tree.Symbol(p.name, p.name, None, p.span) for p in written), noun="part")
    bodies = {part.name: body.inner("part", part.name, part) for part in written}
    states = {name: _states(part) for name, part in bodies.items()}
    symbols, moves = {}, {}
    for name, part in bodies.items():
        part.allow(tree.Symbol, tree.Table, tree.States)
        if states[name] is None and any(states.values()):
            hint = "either every part has states or none has; add: states [lo hi]"
            raise MmmError(f"{part.title} has no states", part.span, hint)
        _allow_tables(part, *(["from", "emit"] if states[name] else ["from"]))
        symbols[name] = moves[name] = Names(part.alphabet(), "symbol", part.where)
        if (hidden := states[name]) is not None:
            moves[name] = Names(hidden, "state", part.where)
    if any(states.values()) and (option := body.written_option("final")):
        hint = "give a hidden state that is never left a rule such as done:{done=1}"
        raise MmmError("final does not apply to a factorial model with states", option.span, hint)
    final = dict(zip(symbols, final_by_part(body, symbols), strict=True))
    parts = (
        PartIR(
            name,
            symbols[name].alphabet,
            _mixture(part, "from", moves, moves[name]),
            states[name],
            _mixture(part, "emit", moves, symbols[name]) if states[name] else (),
            final[name],
        )
        for name, part in bodies.items()
    )
    return FactorialIR(tuple(parts), smooth, body.name)


def _states(part: Body) -> Alphabet | None:
    lists = part.items(tree.States)
    if not lists:
        return None
    if len(lists) > 1:
        raise MmmError(f"{part.title} lists its states twice", lists[1].span)
    listed = part.inner("list of states", None, lists[0])
    listed.allow(tree.Symbol)
    if not listed.items(tree.Symbol):
        raise MmmError("this list of states is empty", listed.span, "write: states [lo hi]")
    return compile_alphabet(listed.items(tree.Symbol), noun="state")


def _allow_tables(body: Body, *keywords: str) -> None:
    for table in body.items(tree.Table):
        if table.keyword not in keywords:
            needs_states = table.keyword == "emit" and "from" in keywords
            hint = "add: states [lo hi]" if needs_states else f"write: {_EXAMPLES[keywords[0]]}"
            raise MmmError(
                f"{body.title} cannot have a table with {table.keyword}", table.span, hint
            )


def _mixture(body: Body, keyword: str, sources: dict[str, Names], targets: Names) -> Mixture:
    tables: dict[tuple[int, int], TableIR] = {}
    for table in body.items(tree.Table):
        if table.keyword != keyword:
            continue
        if (table.lag == 0) != (keyword == "emit"):
            message = "emit looks at the same step" if table.lag else "a lag is 1 or more"
            raise MmmError(message, table.span)
        if table.lag > limits.LAG.most:
            raise limits.LAG.error().at(table.span)
        source = _source(table, list(sources))
        if (source, table.lag) in tables:
            raise MmmError(f"{body.title} has this table twice", table.span)
        inner = body.inner("table", None, table)
        inner.allow(tree.Rule)
        rules = first_order_rules(inner, list(sources.values())[source], targets)
        tables[source, table.lag] = TableIR(source, table.lag, table.weight, rules)
    if not any(table.weight for table in tables.values()):
        message = f"{body.title} has no {keyword} table with a weight above 0"
        raise MmmError(message, body.span, f"add: {_EXAMPLES[keyword]}")
    return tuple(tables.values())


def _source(table: tree.Table, parts: Sequence[str]) -> int:
    if table.part is None:
        return 0
    folded = [part.casefold() for part in parts]
    if table.part.text.casefold() not in folded:
        hint = one_of(table.part.text, parts)
        raise MmmError(f"no part named {table.part.text!r}", table.part.span, hint)
    return folded.index(table.part.text.casefold())
