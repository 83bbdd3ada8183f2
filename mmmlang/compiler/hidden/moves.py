"""How the states of a declared hmm start and move."""

from collections.abc import Mapping

from mmmlang.compiler.body import Body
from mmmlang.compiler.rules import Names
from mmmlang.compiler.tables import first_order_rules
from mmmlang.errors import MmmError
from mmmlang.ir.hidden.moves import Moves
from mmmlang.syntax import tree

MOVE_OPTIONS: tuple[str, ...] = ()  # those of the heading that are about moves


def compile_moves(body: Body, states: Names, options: Mapping[str, tree.Literal]) -> Moves:
    for arrow in body.items(tree.Arrow):
        if arrow.stay is not None:
            raise MmmError("no kind of transitions takes for", arrow.stay.span)
    return Moves(first_order_rules(body, states, states))
