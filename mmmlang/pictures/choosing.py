"""What `plot` draws for its arguments."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from mmmlang.data.labels import row_labels
from mmmlang.errors import MmmError
from mmmlang.models.model import Model
from mmmlang.pictures.figure import Panel
from mmmlang.pictures.fits import fit_panels
from mmmlang.pictures.many import FEW, are_many, many_panels
from mmmlang.pictures.models import data_panels, model_panels
from mmmlang.pictures.pipelines import DRAWN, pipeline_panels
from mmmlang.pictures.results import import_all_pictures, result_panels
from mmmlang.pictures.timelines import dated
from mmmlang.pictures.values import matrix_panels, roll_panels, value_panels
from mmmlang.values.display import describe
from mmmlang.values.operators import native
from mmmlang.values.table import Groups

MOST_PANELS = 40
_OVER_DATA = ("influence", "density", "inputs")


def picture_of(x: Any, data: Any, kind: str | None, title: str | None) -> tuple[list[Panel], str]:
    """The panels, and the title above them all."""
    import_all_pictures()
    panels = list(islice(_panels(x, data, kind), MOST_PANELS + 1))
    if not panels:
        raise MmmError("there is nothing to draw")
    note = f" (the first {MOST_PANELS} panels)" if len(panels) > MOST_PANELS else ""
    return panels[:MOST_PANELS], f"{title or ''}{note}".strip()


def _panels(x: Any, data: Any, kind: str | None) -> Iterator[Panel]:
    if data is not None and not isinstance(x, Model):
        raise MmmError(f"data= goes with a model, not {describe(x)}", hint="plot(model, data=...)")
    if isinstance(x, DRAWN):
        hint = "for one photo: plot(trace(model, photo)); for many: plot(evaluate(model, photos))"
        if data is not None or kind is not None:
            message = f"{'kind' if kind else 'data'}= does not apply to {x.noun}"
            raise MmmError(message, hint=None if kind else hint)
        return pipeline_panels(x)
    if isinstance(x, Model):
        if data is not None and kind in ("density", "inputs"):
            return fit_panels(x, data, kind)
        if data is not None and kind in (None, "influence"):
            return dated(data_panels(x, data, kind), row_labels(data))
        if data is None and kind in (None, "diagram", "heatmap"):
            return model_panels(x, kind)
    elif kind is None:
        return iter(result_panels(x) or _plain_panels(x))
    elif kind == "index":
        return many_panels(x, as_symbols=True)
    elif kind in ("roll", "heatmap"):
        return roll_panels(x) if kind == "roll" else matrix_panels(x)
    needs = dict.fromkeys(_OVER_DATA, "a model and data=") | {"roll": "music, such as a sample"}
    needs["index"] = "sequences, such as a sample with count="
    raise MmmError(f'kind="{kind}" needs {needs.get(str(kind), "a model, without data=")}')


def _plain_panels(x: Any) -> Iterator[Panel]:
    if isinstance(x := native(x), Groups) and len(x) > FEW and not x[0].has_column("pitch"):
        for name in x.end_to_end()[0].as_columns():
            yield from many_panels(x[name], name)
    else:
        yield from many_panels(x) if are_many(x) else value_panels(x)
