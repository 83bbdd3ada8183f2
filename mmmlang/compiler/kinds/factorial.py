"""`factorial` declarations."""

from mmmlang.compiler.body import Body, added_count
from mmmlang.compiler.finals import final_by_part
from mmmlang.compiler.rules import Names, compile_alphabet
from mmmlang.compiler.tables import allow_tables, compile_mixture
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.mixture import FactorialIR, PartIR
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
    symbols, moves = {}, {}
    for name, part in bodies.items():
        part.allow(tree.Symbol, tree.Table, tree.States)
        if states[name] is None and any(states.values()):
            hint = "either every part has states or none has; add: states [lo hi]"
            raise MmmError(f"{part.title} has no states", part.span, hint)
        allow_tables(part, *(["from", "emit"] if states[name] else ["from"]))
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
            compile_mixture(part, "from", moves, moves[name]),
            states[name],
            compile_mixture(part, "emit", moves, symbols[name]) if states[name] else (),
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
