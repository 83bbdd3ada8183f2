"""`chain` declarations and bare transition strings."""

from mmmlang.compiler.body import Body, added_count, symbol_option
from mmmlang.compiler.finals import final_symbols
from mmmlang.compiler.rules import Names, compile_rules
from mmmlang.errors import MmmError
from mmmlang.ir.chain import KNESER_NEY, ChainIR, Smoothing
from mmmlang.syntax import tree


def compile_body(body: Body) -> ChainIR:
    body.allow(tree.Symbol, tree.Rule)
    options = body.options(("backoff", "smooth", "end", "unknown"), lists=("final", "columns"))
    alphabet = body.with_columns(body.alphabet())
    if not (written := body.rules()):
        hint = f"add one, such as :{{{alphabet.names[0]}=1}}"
        raise MmmError(f"{body.title} has no rules", body.span, hint)
    names = Names(alphabet, "symbol", body.where)
    rules = compile_rules(written, names, names)

    backoff = options.get("backoff")
    if backoff is not None and not isinstance(backoff.value, bool):
        raise MmmError("backoff must be true or false", backoff.span)
    smooth: Smoothing
    if (option := options.get("smooth")) is not None and option.value == KNESER_NEY:
        if rules.patterns:
            hint = "it needs counts under plain keys; use an added count, such as smooth=0.1"
            raise MmmError("kneser-ney cannot smooth keys with *, - or |", option.span, hint)
        smooth = KNESER_NEY
    else:
        smooth = added_count(option, f'a number, 0 or more, or "{KNESER_NEY}"')
    end = symbol_option(options.get("end"), alphabet, "end")
    final = final_symbols(body, names, end)
    return ChainIR(alphabet, rules, bool(backoff and backoff.value), smooth, end, body.name, final)
