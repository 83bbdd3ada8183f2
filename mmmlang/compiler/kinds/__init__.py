"""The declarations. Each kind has a file of its name, with a `compile_body`."""

import importlib

from mmmlang.compiler.body import Body
from mmmlang.ir.models import ModelIR


def compile_kind(body: Body) -> ModelIR:
    model: ModelIR = importlib.import_module(f"{__name__}.{body.kind}").compile_body(body)
    return model
