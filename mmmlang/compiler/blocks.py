"""What may stand in the body of a function, a loop or an `if`."""

from collections.abc import Iterator, Sequence

from mmmlang.errors import MmmError
from mmmlang.syntax import tree

Block = Sequence[tree.Statement]


def blocks_in(statement: tree.Statement) -> list[Block]:
    match statement:
        case tree.Loop(_, body):
            return [body]
        case tree.If(branches, otherwise):
            return [*(branch.body for branch in branches), otherwise]
    return []


def _all_statements(block: Block) -> Iterator[tree.Statement]:
    for statement in block:
        yield statement
        for inner in blocks_in(statement):
            yield from _all_statements(inner)


def names_given_in(block: Block) -> set[str]:
    names: set[str] = set()
    for statement in _all_statements(block):
        match statement:
            case tree.Assignment(targets) | tree.Loop(tree.Clause(targets)):
                names.update(target.text for target in targets)
            case tree.Declaration(name=tree.Name(text)) | tree.Pipeline(tree.Name(text)):
                names.add(text)
    return names


def refuse_misplaced(block: Block, owner: str, allow_functions: bool = False) -> None:
    """Modules and functions are settled before anything runs, so they cannot depend on a run."""
    hint = f"move it above the {owner.split()[-1]}"
    for statement in _all_statements(block):
        if isinstance(statement, tree.Use):
            raise MmmError(f"use cannot stand in {owner}", statement.module.span, hint)
        if isinstance(statement, tree.Definition) and not allow_functions:
            raise MmmError(f"def cannot stand in {owner}", statement.name.span, hint)


def refuse_lost_results(block: Block, gives_result: bool = True) -> None:
    """Only a function's last expression is its result. There is no leaving early."""
    for statement in block:
        is_last = gives_result and statement is block[-1]
        match statement:
            case tree.Assignment([*_, name]) if is_last:
                hint = f"its last expression is its result: add a line with {name.text}"
                raise MmmError("a function cannot end by giving a name a value", name.span, hint)
            case tree.Evaluation(value) if not is_last:
                if not isinstance(value, tree.Call | tree.Pipe):
                    hint = "only the last expression is the result: write if c { a } else { b }"
                    raise MmmError("this value is never used", value.span, hint)
        for inner in blocks_in(statement):
            refuse_lost_results(inner, is_last and isinstance(statement, tree.If))
