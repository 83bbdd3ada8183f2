"""The first-order tables of hidden, mixed and factorial models."""

from collections.abc import Sequence

from mmmlang import limits
from mmmlang.compiler.body import Body
from mmmlang.compiler.rules import Names, compile_rules
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.mixture import Mixture, TableIR
from mmmlang.ir.rules import Rules
from mmmlang.syntax import tree
from mmmlang.syntax.groups import each_rule


def first_order_rules(body: Body, sources: Names, targets: Names) -> Rules:
    for item in (written := body.rules()):
        if isinstance(item, tree.Rule) or max(item.key_sizes) > 1:
            for rule in each_rule([item]):
                if len(rule.key) > 1:
                    raise MmmError(f"a key in {body.title} has at most one position", rule.span)
    return compile_rules(written, sources, targets)


_EXAMPLES = {
    "lag": "lag 1 = 1 { ... }",
    "from": "from PART = 1 { ... }",
    "emit": "emit PART = 1 { ... }",
}


def allow_tables(body: Body, *keywords: str) -> None:
    for table in body.items(tree.Table):
        if table.keyword not in keywords:
            needs_states = table.keyword == "emit" and "from" in keywords
            hint = "add: states [lo hi]" if needs_states else f"write: {_EXAMPLES[keywords[0]]}"
            raise MmmError(
                f"{body.title} cannot have a table with {table.keyword}", table.span, hint
            )


def compile_mixture(body: Body, keyword: str, sources: dict[str, Names], targets: Names) -> Mixture:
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
