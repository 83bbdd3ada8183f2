"""Playing while the script or the REPL goes on."""

from collections.abc import Mapping
from typing import Any

from mmmlang.errors import MmmError
from mmmlang.formats.files import files_allowed
from mmmlang.models.model import Model
from mmmlang.music.live import stage
from mmmlang.music.notation import Beats, tempos_of
from mmmlang.music.theory.meters import meter_named
from mmmlang.registry import verb
from mmmlang.values.arguments import Positive, is_number, wrong
from mmmlang.verbs.sampling import stream


@verb
def live(
    name: str,
    source: Any,
    *,
    port: str | None = None,
    tempo: Any = None,
    meter: Any = None,
    loop: bool = False,
    instrument: Any = None,
    channel: Positive | None = None,
) -> None:
    """Plays `source` on the shared clock from the next bar, and returns at once.

    `source` is anything that `write` takes, played once or with `loop=true` again and again; a
    model or its stream; or a voice with models or streams as fields. It takes over from whatever
    has been playing under `name`.

    `port` is part of a MIDI output's name, or "osc:PORT" on this machine. It defaults to the last
    one used, and at first to the first MIDI output. `tempo` and `meter` change the clock for every
    voice. `instrument` and `channel`, from 1 to 16, are for MIDI.
    """
    from mmmlang.music.live.sources import source_of

    if not files_allowed.get():
        raise MmmError("live() cannot play: this script runs without access to files or ports")
    if channel is not None and channel > 16:
        raise wrong("channel", "from 1 to 16", channel)
    if tempo is not None and not is_number(tempo):
        raise wrong("tempo", "one number of beats a minute", tempo)
    if isinstance(source, Mapping):
        source = {field: _drawn(value) for field, value in source.items()}
    played = source_of(_drawn(source), loop)
    if instrument is not None:
        lines = [line._replace(instrument=instrument) for line in played.lines]
        played = played._replace(lines=lines)
    pace = None if tempo is None else tempos_of(tempo)[0]
    bar = None if meter is None else meter_named(meter)
    stage.player().play(name, played, port, channel and channel - 1, pace, bar)


def _drawn(source: Any) -> Any:
    """A model's stream, without its end symbol, which is no note."""
    if not isinstance(source, Model):
        return source
    end = getattr(getattr(source, "ir", None), "end", None)
    ends = [] if end is None else [source.field("symbols")[end]]
    return (value for value in stream(source) if value not in ends)


@verb
def stop(name: str | None = None) -> None:
    """Ends a live voice at once, or all of them, and releases their notes."""
    stage.player().stop(name)


@verb
def wait(beats: Beats | None = None) -> None:
    """Lets live music play for some beats, or until every voice has ended. Ctrl-C stops it."""
    stage.player().wait(beats)
