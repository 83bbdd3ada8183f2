"""`classifier` declarations."""

from mmmlang.compiler.body import Body
from mmmlang.compiler.kinds import compile_kind
from mmmlang.compiler.rules import compile_alphabet
from mmmlang.errors import MmmError
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.syntax import tree


def compile_body(body: Body) -> ClassifierIR:
    body.allow(tree.Arrow)
    body.options((), lists=("shares",))
    body.refuse_over()
    models = []
    for arrow in body.items(tree.Arrow):
        declared = arrow.target
        if not isinstance(declared, tree.Declaration) or declared.kind in ("symbols", body.kind):
            hint = "write: label -> chain name { ... }"
            raise MmmError("each class needs a chain, hmm, mixed or factorial", arrow.span, hint)
        models.append(compile_kind(body.nested(declared)))
    if not models:
        raise MmmError(
            f"{body.title} has no classes", body.span, "add: label -> chain name { ... }"
        )
    labels = compile_alphabet((arrow.source for arrow in body.items(tree.Arrow)), noun="class")
    shares = _shares(body, len(labels))
    return ClassifierIR(labels, tuple(models), body.name, shares)


def _shares(body: Body, classes: int) -> tuple[float, ...]:
    if (listed := body.listed("shares")) is None:
        return ()
    items, span = listed
    if len(items) != classes:
        message = f"shares needs one number for each class, and there are {classes}"
        raise MmmError(message, span)
    shares = []
    for item in items:
        value = item.value if isinstance(item, tree.Literal) else None
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e300:
            raise MmmError("a share must be a number above 0", item.span)
        shares.append(float(value))
    return tuple(shares)
