"""Any declaration to its IR."""

import re
from collections.abc import Callable

from mmmlang.compiler.body import Body
from mmmlang.compiler.chain import compile_chain
from mmmlang.compiler.pipeline import compile_pipeline
from mmmlang.compiler.rules import compile_alphabet
from mmmlang.errors import MmmError, Source, Span
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.models import ModelIR
from mmmlang.syntax import tree
from mmmlang.syntax.parser import is_transition_string, parse_source

CLASS_KINDS = ("chain", "hmm", "mixed", "factorial")


def compile_declaration(
    declaration: tree.Declaration, alphabets: dict[str, Alphabet]
) -> ModelIR | Alphabet:
    """Also records the declaration's symbols in `alphabets`, for a later `over`."""
    body = Body(declaration, alphabets)
    if declaration.kind == "symbols":
        body.allow(tree.Symbol)
        body.options(())
    compiled = body.alphabet() if declaration.kind == "symbols" else _compile_kind(body, alphabets)
    alphabet = compiled if isinstance(compiled, Alphabet) else getattr(compiled, "alphabet", None)
    if body.name and alphabet is not None:
        alphabets[body.name] = alphabet
    return compiled


def _compile_kind(body: Body, alphabets: dict[str, Alphabet]) -> ModelIR:
    if body.kind == "chain":
        return compile_chain(body)
    from mmmlang.compiler.hmm import compile_hmm
    from mmmlang.compiler.mixture import compile_factorial, compile_mixed

    if body.kind == "classifier":
        return _compile_classifier(body, alphabets)
    kinds: dict[str, Callable[[Body], ModelIR]] = {
        "hmm": compile_hmm,
        "mixed": compile_mixed,
        "factorial": compile_factorial,
    }
    return kinds[body.kind](body)


def _compile_classifier(body: Body, alphabets: dict[str, Alphabet]) -> ClassifierIR:
    body.allow(tree.Arrow)
    body.options((), lists=("shares",))
    body.refuse_over()
    models = []
    for arrow in body.items(tree.Arrow):
        declared = arrow.target
        if not isinstance(declared, tree.Declaration) or declared.kind not in CLASS_KINDS:
            hint = "write: label -> chain name { ... }"
            raise MmmError("each class needs a chain, hmm, mixed or factorial", arrow.span, hint)
        models.append(_compile_kind(Body(declared, alphabets), alphabets))
    if not models:
        raise MmmError(
            f"{body.title} has no classes", body.span, "add: label -> chain name { ... }"
        )
    labels = compile_alphabet((arrow.source for arrow in body.items(tree.Arrow)), noun="class")
    shares = _shares(body, len(labels))
    return ClassifierIR(labels, tuple(models), body.name, shares)  # type: ignore[arg-type]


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


def compile_model(source: Source) -> ModelIR:
    """A source that is one model: a transition string, or a declaration with its `symbols`."""
    has_heading = re.match(r"(?:\s|#.*+)*+\w+(?:[ \t]+\w|[ \t]*[=(])", source.text)
    bare = is_transition_string(source.text) or not has_heading
    whole = Span(source, 0, len(source.text))
    alphabets: dict[str, Alphabet] = {}
    models = []
    for statement in parse_source(source, bare):
        if not isinstance(statement, tree.Declaration | tree.Pipeline):
            hint = "a model is a transition string or one declaration; a script is run, not parsed"
            raise MmmError("this is a script, not a model", whole, hint)
        compiled = (
            compile_pipeline(statement)
            if isinstance(statement, tree.Pipeline)
            else compile_declaration(statement, alphabets)
        )
        if not isinstance(compiled, Alphabet):
            models.append(compiled)
        if len(models) > 1:
            hint = "keep one here, or bring them all into a script with use"
            raise MmmError("there is more than one model here", statement.span, hint)
    if not models:
        raise MmmError("there is no model here, only symbols", whole)
    return models[0]
