"""Models as Graphviz text."""

from collections.abc import Iterator
from pathlib import Path

from mmmlang.formats.files import write_text
from mmmlang.gestures.pipeline import Pipeline, Recogniser
from mmmlang.ir.diagram import Diagram
from mmmlang.limits import Limit
from mmmlang.models.model import Model
from mmmlang.pictures.diagrams import diagrams_of, stages_of
from mmmlang.pictures.results import import_all_pictures

ARROWS = Limit(100_000, "arrows in a Graphviz file")


def write_dot(model: Model, path: Path) -> None:
    write_text(path, dot_of(model))


def dot_of(model: Model) -> str:
    """One cluster for each of the model's tables, or for a pipeline, its stages."""
    if isinstance(model, Pipeline | Recogniser):
        stages = stages_of(model)
        boxes = "".join(f"  {i} [label={_quoted(stage)}]\n" for i, stage in enumerate(stages))
        path = " -> ".join(map(str, range(len(stages))))
        return f"digraph {{\n  node [fontname=Helvetica shape=box]\n{boxes}  {path}\n}}\n"
    import_all_pictures()
    diagrams = list(diagrams_of(model, "write"))
    ARROWS.check(sum(len(each.chance) for each in diagrams), "plot() draws a heat map at any size")
    lines = [
        "digraph {",
        "  rankdir=LR fontname=Helvetica",
        '  node [fontname=Helvetica style=filled fillcolor="#e8f0f8"]',
        "  edge [fontname=Helvetica fontsize=10]",
    ]
    for number, diagram in enumerate(diagrams):
        lines.append(f"  subgraph cluster_{number} {{")
        lines += (f"    {line}" for line in _cluster(diagram, f"t{number}_"))
        lines.append("  }")
    return "\n".join([*lines, "}", ""])


def _cluster(diagram: Diagram, own: str) -> Iterator[str]:
    yield f"label={_quoted(diagram.title)} color=lightgray"
    for row, name in enumerate(diagram.rows):
        yield f"{own}{row} [label={_quoted(name, *diagram.notes[row : row + 1])}]"
    if diagram.start is not None:
        yield f"{own}start [shape=point fillcolor=black]"
        for row in diagram.start.nonzero()[0].tolist():
            share = diagram.start[row]
            yield f"{own}start -> {own}{row} [{_weight(share, share)} style=dashed]"
    if diagram.target is None:
        for column in sorted(set(diagram.column.tolist())):
            yield f"{own}to{column} [label={_quoted(diagram.columns[column])} shape=box]"
        heads = [f"to{column}" for column in diagram.column]
    else:
        heads = list(map(str, diagram.target))
    for edge, (row, head) in enumerate(zip(diagram.row, heads, strict=True)):
        yield f"{own}{row} -> {own}{head} [{_weight(diagram.chance[edge], diagram.amounts[edge])}]"


def _weight(chance: float, amount: float) -> str:
    return f'label="{amount:.3g}" penwidth={0.5 + 2.5 * chance:.2f}'


def _quoted(*lines: str) -> str:
    """Graphviz reads backslash escapes and HTML entities, even in plain labels."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
