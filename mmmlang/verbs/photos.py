"""Recognising gestures in photos."""

import os
from pathlib import Path
from typing import Any

from mmmlang.errors import MmmError, counted, one_of
from mmmlang.formats.images import composed
from mmmlang.gestures.examples import words_for
from mmmlang.gestures.photos import Photo, Photos, copied, folder_of, photos_of
from mmmlang.gestures.pipeline import Pipeline, Recogniser
from mmmlang.gestures.steadying import Follower, flicker, seen_in
from mmmlang.gestures.sweeps import Sweep, swept
from mmmlang.gestures.synthetic import GESTURES, draw_hand
from mmmlang.gestures.traces import Trace, trace_of
from mmmlang.ir.pipeline import MODELS
from mmmlang.limits import Limit
from mmmlang.models.hmm.making import hmm_from_arrays
from mmmlang.models.model import Model
from mmmlang.registry import verb
from mmmlang.values.arguments import Items, Positive, Seed, wrong
from mmmlang.values.display import show
from mmmlang.values.seeds import generator
from mmmlang.verbs.hidden import decode, hmm
from mmmlang.verbs.mixtures import mixed
from mmmlang.verbs.models import chain
from mmmlang.verbs.reading import as_data

DRAWN = Limit(2_000, "synthetic hands of each gesture")
_LONGEST_HOLD = 500  # beyond it, the chance of a change is too small for a float

MODELS.update(hmm=hmm, chain=chain, mixed=mixed)  # type: ignore[has-type]


def _chosen(classes: Any, known: list[Any]) -> list[Any]:
    if classes is None:
        return known
    names = list(dict.fromkeys(composed(show(name)) for name in classes))
    for name in names:
        if name not in known:
            raise MmmError(f"there is no class {name!r}", hint=one_of(name, map(show, known)))
    return names


@verb
def images(
    folder: Any,
    *,
    classes: Items | None = None,
    each: Positive | None = None,
    seed: Seed | None = None,
    bgr: bool = False,
) -> Any:
    """The photos in a folder, each labelled with the name of its subfolder; or a video's frames.

    `classes` lists the subfolders to take, and `each` takes that many photos of each at random.
    JPEG, PNG, PPM, BMP and WebP files count; other files and hidden ones are passed over. The
    result has `.labels`, `.paths` and, for frames, `.seconds`. A photo is read only when a pipeline
    needs it.

    From Python it also takes arrays, and one array gives one photo. `bgr=true` says that their
    channels are blue, green and red, as OpenCV's are.
    """
    is_path = isinstance(folder, str | os.PathLike)
    photos, single = photos_of(folder)
    if is_path and single and not os.path.isfile(photos.paths[0] or ""):  # noqa: PTH113 (Path's can raise)
        photos = folder_of(Path(photos.paths[0] or ""))  # to say that there is no such folder
    photos = Photos(copied(photo, bgr) for photo in photos)
    if single and not is_path:
        return photos[0]
    labels, rng = photos.labels, generator(seed) if each else None
    kept: list[int] = []
    for name in _chosen(classes, list(dict.fromkeys(labels))):
        members = [at for at, label in enumerate(labels) if label == name]
        if each and each > len(members):
            raise MmmError(
                f"each is {each}, but {name or folder} has {counted(len(members), 'photo')}"
            )
        kept += rng.permutation(members)[:each].tolist() if rng else members
    return photos.pick(sorted(kept))


@verb
def synthetic_hands(
    each: Positive = 20, *, classes: Items | None = None, seed: Seed | None = None
) -> Photos:
    """Labelled drawings of hands, for trying a pipeline without photos.

    There are `each` of "fist", "five", "horns", "point", "thumb" and "v", or of those in `classes`.

    >>> synthetic_hands(2, classes=["fist", "v"]).labels
    ["fist", "fist", "v", "v"]
    """
    DRAWN.check(each)
    rng, names = generator(seed), _chosen(classes, list(GESTURES))
    return Photos(Photo(draw_hand(name, rng), name) for name in names for _ in range(each))


def _unfitted(model: Model, name: str) -> Pipeline:
    if not isinstance(model, Pipeline | Recogniser):
        raise MmmError(f"{name}() needs a pipeline, not {model.noun}")
    return model.pipeline if isinstance(model, Recogniser) else model


@verb
def vary(model: Model, /, **parameters: Any) -> Pipeline:
    """A pipeline with other values for some parameters.

    A declared pipeline can be called for the same result: `paper(states=8)`.

    >>> vary(parse("pipeline p(k=1) { layer() nearest(k) }"), k=3).settings
    {k: 3}
    """
    return _unfitted(model, "vary")(**parameters)


@verb
def sweep(
    model: Model,
    train: Any,
    test: Any,
    *,
    grid: bool = False,
    seed: Seed | None = None,
    **choices: Any,
) -> Sweep:
    """A table of a pipeline's accuracy and times, for each listed value of its parameters.

    It varies one parameter at a time, or with `grid=true` tries every combination. Stages that did
    not change are not run again, and the times are what each run would take alone. `.best` is the
    most accurate pipeline, unfitted.

    >>> hands = synthetic_hands(2, seed=1)
    >>> sweep(parse("pipeline p(k=1) { layer() nearest(k) }"), hands, hands, k=[1]).accuracy
    [1]
    """
    pipeline = _unfitted(model, "sweep")
    known, unknown = (pipeline.examples(as_data(model, data))[0] for data in (train, test))
    return swept(pipeline, known, unknown, choices, grid, seed)


@verb
def trace(model: Model, photo: Any) -> Trace:
    """What each stage of a pipeline makes of one photo or recording, by position or by name.

    Each has a `.stage`, `.kind`, `.value` and `.picture`. An unfitted pipeline stops before the
    first stage that learns; a fitted one goes on to its `.label`.

    >>> trace(parse("pipeline p { layer() dwt() nearest() }"), synthetic_hands(1)[0]).dwt
    dwt: band 1 x 48 x 48
    """
    _unfitted(model, "trace")
    assert isinstance(model, Pipeline | Recogniser)
    photos, single = model.examples(as_data(model, photo))
    if not single:
        noun = words_for(photos).example
        raise wrong(noun, f"one {noun}", photos, f"take one, as in {noun}s[0]")
    return trace_of(model, photos[0])


@verb
def steady(model: Model, frames: Any = None, *, hold: Positive = 5) -> Any:
    """A label for each frame of a video, without the flicker of `predict`.

    An HMM over the frames passes over any break in a gesture that is under `hold` frames. Without
    `frames` it gives a follower, to call with each frame as it arrives. That cannot look ahead, so
    it changes its answer about `hold` / 2 frames late.

    >>> hands = synthetic_hands(1, classes=["fist", "v"], seed=1)
    >>> model = parse("pipeline p { layer() nearest() }") |> fit(hands)
    >>> steady(model, [hands[0], hands[0], hands[1], hands[0], hands[0]])
    ["fist", "fist", "fist", "fist", "fist"]
    """
    if not isinstance(model, Recogniser):
        raise MmmError(f"steady() needs a fitted pipeline, not {model.noun}")
    if hold > _LONGEST_HOLD:
        raise wrong("hold", f"at most {_LONGEST_HOLD} frames", hold)
    if frames is None:
        return Follower(model, hold)
    labels, seen = [None, *model.labels], seen_in(model, frames)
    if not len(seen):
        return []
    over_time = hmm_from_arrays(*flicker(len(labels), hold), None)
    return [labels[state] for state in decode(over_time, seen.tolist())]
