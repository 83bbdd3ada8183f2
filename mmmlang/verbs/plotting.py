"""Pictures."""

from pathlib import Path
from typing import Any, Literal

from mmmlang.registry import verb
from mmmlang.values.arguments import FilePath
from mmmlang.values.callers import in_script
from mmmlang.verbs.reading import as_data


@verb
def plot(
    x: Any,
    path: FilePath | None = None,
    *,
    data: Any = None,
    kind: Literal["diagram", "heatmap", "influence", "density", "inputs", "roll", "index"]
    | None = None,
    title: str | None = None,
    ax: Any = None,
) -> Any:
    """Draws a model, a result or a plain value to a .png, .svg or .pdf file, or in a window.

    A small model is a state diagram and a large one a heat map, unless `kind` says which. With
    `data`, the model is drawn over one sequence: the best path and the posterior if it is hidden,
    and otherwise, or with `kind="influence"`, each table's influence.

    It also draws `.training`, a report from `evaluate`, a sweep, a trace, distributions, series and
    matrices. Voices are a piano roll, and so are lists of pitches with `kind="roll"`. Many
    sequences are an index plot, above the shares of their values over time.

    In Python it returns the matplotlib figure, and draws on `ax` if that is given.

    >>> hmm() |> fit("aaabbbaaab", seed=1) |> plot("path.svg", data="aabbba")
    """
    from mmmlang.pictures.choosing import picture_of
    from mmmlang.pictures.figure import render

    data = as_data(x, data)
    figure = render(*picture_of(x, data, kind, title), None if path is None else Path(path), ax)
    return None if in_script.get() else figure
