"""A figure that a notebook shows once."""

from typing import Any


def shown_once() -> Any:
    """A class of figure. A notebook shows a cell's value, and then each figure that is open."""
    from matplotlib import pyplot
    from matplotlib.figure import Figure

    class NotebookFigure(Figure):
        def _repr_mimebundle_(self, **_: Any) -> None:
            pyplot.close(self)

    return NotebookFigure
