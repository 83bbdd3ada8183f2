"""What a pipeline is given: photos, or recordings of movement."""

from typing import Any, NamedTuple, TypeAlias

from mmmlang.errors import MmmError
from mmmlang.gestures.channels import movement_in
from mmmlang.gestures.photos import Photo, Photos, photos_of
from mmmlang.gestures.recordings import Recording, Recordings, recordings_of
from mmmlang.ir.pipeline import ChannelsIR, PipelineIR

Example: TypeAlias = Photo | Recording
Examples: TypeAlias = Photos | Recordings


class Words(NamedTuple):
    example: str
    gesture: str  # what a stage may fail to find in one
    labelling: str


_OF_PHOTOS = Words("photo", "hand", "put each gesture's photos in a subfolder of its own")
_OF_RECORDINGS = Words(
    "recording",
    "movement",
    'put each gesture\'s files in a subfolder of its own, name a column "label"',
)


def words_for(examples: Examples | Example) -> Words:
    return _OF_RECORDINGS if isinstance(examples, Recordings | Recording) else _OF_PHOTOS


def examples_of(
    pipeline: PipelineIR, data: Any, channels: ChannelsIR | None = None
) -> tuple[Examples, bool]:
    """And whether it was a single one. With `channels`, recordings keep only those."""
    if not pipeline.reads_recordings:
        return photos_of(data)
    if channels is None:
        return recordings_of(data)
    found, single = recordings_of(data, (len(channels.kept), channels.width))
    return Recordings(movement_in(each, channels) for each in found), single


def own_labels(examples: Examples) -> list[Any]:
    if None in examples.labels:
        hint = f"{words_for(examples).labelling}, or give labels="
        raise MmmError(f"{examples[examples.labels.index(None)]} has no label", hint=hint)
    return examples.labels
