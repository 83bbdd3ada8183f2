"""`mixed` declarations."""

from mmmlang.compiler.body import Body, added_count, symbol_option
from mmmlang.compiler.finals import final_symbols
from mmmlang.compiler.rules import Names
from mmmlang.compiler.tables import allow_tables, compile_mixture
from mmmlang.ir.mixture import MixedIR
from mmmlang.syntax import tree


def compile_body(body: Body) -> MixedIR:
    body.allow(tree.Symbol, tree.Table)
    allow_tables(body, "lag")
    options = body.options(("smooth", "end", "unknown"), lists=("final", "columns"))
    alphabet = body.with_columns(body.alphabet())
    names = Names(alphabet, "symbol", body.where)
    tables = compile_mixture(body, "lag", {"": names}, names)
    smooth, end = (
        added_count(options.get("smooth")),
        symbol_option(options.get("end"), alphabet, "end"),
    )
    return MixedIR(alphabet, tables, smooth, end, body.name, final_symbols(body, names, end))
