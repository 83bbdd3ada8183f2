"""Any declaration to its IR."""

import re

from mmmlang.compiler.body import Body
from mmmlang.compiler.kinds import compile_kind
from mmmlang.compiler.pipeline import compile_pipeline
from mmmlang.errors import MmmError, Source, Span
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.models import ModelIR
from mmmlang.syntax import tree
from mmmlang.syntax.parser import is_transition_string, parse_source


def compile_declaration(
    declaration: tree.Declaration, alphabets: dict[str, Alphabet]
) -> ModelIR | Alphabet:
    """Also records the declaration's symbols in `alphabets`, for a later `over`."""
    body = Body(declaration, alphabets)
    if declaration.kind == "symbols":
        body.allow(tree.Symbol)
        body.options(())
    compiled = body.alphabet() if declaration.kind == "symbols" else compile_kind(body)
    alphabet = compiled if isinstance(compiled, Alphabet) else getattr(compiled, "alphabet", None)
    if body.name and alphabet is not None:
        alphabets[body.name] = alphabet
    return compiled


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
