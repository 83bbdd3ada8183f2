"""`factorial` declarations."""

from mmmlang.compiler.body import Body, added_count
from mmmlang.compiler.finals import final_by_part
from mmmlang.compiler.hidden.emissions import compile_emissions
from mmmlang.compiler.rules import Names, compile_alphabet
from mmmlang.compiler.tables import allow_tables, compile_mixture
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.hidden.emissions import Emissions
from mmmlang.ir.mixture import FactorialIR, PartIR, unfit_for_a_part
from mmmlang.syntax import tree


def compile_body(body: Body) -> FactorialIR:
    body.allow(tree.Part)
    smooth = added_count(body.options(("smooth",), lists=("final",)).get("smooth"))
    written = body.items(tree.Part)
    if not written:
        raise MmmError(f"{body.title} has no parts", body.span, "add: part soprano { ... }")
    compile_alphabet((tree.Symbol(p.name, p.name, None, p.span) for p in written), noun="part")
    bodies = {part.name: body.inner("part", part.name, part) for part in written}
    states = {name: _states(part) for name, part in bodies.items()}
    symbols, moves, measures = {}, {}, {}
    for name, part in bodies.items():
        part.allow(tree.Symbol, tree.Table, tree.States, tree.Arrow)
        if states[name] is None and any(states.values()):
            hint = "either every part has states or none has; add: states [lo hi]"
            raise MmmError(f"{part.title} has no states", part.span, hint)
        allow_tables(part, *(["from", "emit"] if states[name] else ["from"]))
        if (hidden := states[name]) is None:
            symbols[name] = moves[name] = Names(part.alphabet(), "symbol", part.where)
            continue
        symbols[name] = moves[name] = Names(hidden, "state", part.where)
        if part.items(tree.Arrow):
            measures[name] = _measures(part, name, moves[name])
        else:
            symbols[name] = Names(part.alphabet(), "symbol", part.where)
    if any(states.values()) and (option := body.written_option("final")):
        hint = "give a hidden state that is never left a rule such as done:{done=1}"
        raise MmmError("final does not apply to a factorial model with states", option.span, hint)
    final = dict(zip(symbols, final_by_part(body, symbols), strict=True))
    parts = (
        PartIR(
            name,
            symbols[name].alphabet,
            compile_mixture(part, "from", moves, moves[name]),
            states[name],
            compile_mixture(part, "emit", moves, symbols[name])
            if states[name] and name not in measures
            else (),
            final[name],
            measures.get(name),
        )
        for name, part in bodies.items()
    )
    return FactorialIR(tuple(parts), smooth, body.name)


def _measures(part: Body, name: str, states: Names) -> Emissions:
    for table in part.items(tree.Table):
        if table.keyword == "emit":
            hint = "a part with -> lines emits from its own state only"
            raise MmmError(f"{part.title} has both -> lines and an emit table", table.span, hint)
    arrows = _arrows_by_state(part, states.alphabet)
    first = arrows[0]
    if isinstance(first.target, tree.Rule):
        hint = f"write: emit {name} = 1 {{ {first.source.name}:{{...}} }}"
        raise MmmError("a part emits symbols through a table", first.span, hint)
    written = tree.Part(name, (*part.items(tree.Symbol), *arrows), part.span)
    measures = compile_emissions(part.inner("part", name, written), states, name)
    if fault := unfit_for_a_part(measures):
        hint = "give each column a channel with plain numbers: lo -> x: normal(0, sd=1), y: ..."
        raise MmmError(f"what a part emits cannot have {fault}", first.span, hint)
    return measures


def _arrows_by_state(part: Body, states: Alphabet) -> list[tree.Arrow]:
    found: dict[str, tree.Arrow] = {}
    names = {name.casefold(): name for name in states.names}
    for arrow in part.items(tree.Arrow):
        name = arrow.source.name
        if name.casefold() not in names:
            raise MmmError(
                f"no state named {name!r}{part.where}", arrow.span, one_of(name, states.names)
            )
        if name.casefold() in found:
            raise MmmError(f"the state {name!r} has two -> lines", arrow.span)
        if arrow.stay is not None:
            raise MmmError("a stay does not apply to the state of a part", arrow.span)
        found[name.casefold()] = arrow
    for key, name in names.items():
        if key not in found:
            hint = f"add: {name} -> normal(0, sd=1)"
            raise MmmError(f"the state {name!r}{part.where} emits nothing", part.span, hint)
    return [found[key] for key in names]


def _states(part: Body) -> Alphabet | None:
    """Where there is no list of them, each `->` line declares one, as in an hmm."""
    lists, arrows = part.items(tree.States), part.items(tree.Arrow)
    if not lists:
        return compile_alphabet((a.source for a in arrows), noun="state") if arrows else None
    if len(lists) > 1:
        raise MmmError(f"{part.title} lists its states twice", lists[1].span)
    listed = part.inner("list of states", None, lists[0])
    listed.allow(tree.Symbol)
    if not listed.items(tree.Symbol):
        raise MmmError("this list of states is empty", listed.span, "write: states [lo hi]")
    return compile_alphabet(listed.items(tree.Symbol), noun="state")
