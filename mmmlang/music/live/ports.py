"""Where live notes go: a MIDI output, or an OSC port on this machine."""

import contextlib
import re
import time
from typing import Any, NamedTuple, Protocol

from mmmlang.errors import MmmError, one_of

_ALL_NOTES_OFF = 123
_DRIVER_DELAY = 0.05  # seconds in which a message is passed on
_OSC_HINT = 'port="osc:57120" sends OSC instead, to that port of this machine'


class Sound(NamedTuple):
    voice: str
    port: str
    channel: int  # from 0
    program: int | None  # None leaves the channel's instrument as it is
    pitch: int
    velocity: int


class Port(Protocol):
    def start(self, sound: Sound, seconds: float) -> None: ...
    def end(self, sound: Sound) -> None: ...
    def close(self) -> None: ...


class OscPort:
    def __init__(self, number: int) -> None:
        from pythonosc.udp_client import SimpleUDPClient

        self._client = SimpleUDPClient("127.0.0.1", number)

    def start(self, sound: Sound, seconds: float) -> None:
        arguments = [sound.voice, sound.pitch, sound.velocity, float(seconds)]
        self._client.send_message("/mmm/note_on", arguments)

    def end(self, sound: Sound) -> None:
        self._client.send_message("/mmm/note_off", [sound.voice, sound.pitch])

    def close(self) -> None:
        """UDP holds nothing back."""


class MidiPort:
    def __init__(self, output: Any) -> None:
        self._output = output
        self._programs: dict[int, int] = {}
        self._channels: set[int] = set()

    def start(self, sound: Sound, seconds: float) -> None:
        if sound.program is not None and self._programs.get(sound.channel) != sound.program:
            self._programs[sound.channel] = sound.program
            self._output.send_message([0xC0 | sound.channel, sound.program])
        self._channels.add(sound.channel)
        self._output.send_message([0x90 | sound.channel, sound.pitch, sound.velocity])

    def end(self, sound: Sound) -> None:
        self._output.send_message([0x80 | sound.channel, sound.pitch, 0])

    def close(self) -> None:
        """A driver that is short of time drops messages, so the last releases are said twice."""
        time.sleep(_DRIVER_DELAY)
        for channel in self._channels:
            self._output.send_message([0xB0 | channel, _ALL_NOTES_OFF, 0])
        time.sleep(_DRIVER_DELAY)


def open_port(name: str) -> Port:
    """An empty name asks for the first MIDI output."""
    if not name.lower().startswith("osc:"):
        return MidiPort(_midi_output(name))
    if not re.fullmatch(r"[0-9]{1,5}", name[4:]) or not 0 < int(name[4:]) < 65_536:
        raise MmmError(f"{name!r} is no OSC port, which is from 1 to 65535", hint=_OSC_HINT)
    return OscPort(int(name[4:]))


def _midi_output(wanted: str) -> Any:
    try:
        import rtmidi
    except ImportError:
        hint = f'pip install "mmmlang[midi]"; or {_OSC_HINT}'
        raise MmmError("MIDI ports need python-rtmidi, which is not installed", hint=hint) from None
    outputs: dict[str, tuple[Any, int]] = {}
    for system in rtmidi.get_compiled_api():
        with contextlib.suppress(rtmidi.RtMidiError):  # such as JACK, when it is not running
            output = rtmidi.MidiOut(system, name="mmm")
            outputs |= {name: (output, number) for number, name in enumerate(output.get_ports())}
    matching = [name for name in outputs if wanted.lower() in name.lower()]
    if not wanted:  # Linux always has a "Midi Through", which makes no sound
        matching = [name for name in matching if "through" not in name.lower()][:1]
    if wanted not in outputs and len(matching) != 1:
        problem = "several MIDI outputs match" if matching else "no MIDI output matches"
        hint = one_of(wanted, matching or outputs) if outputs else _OSC_HINT
        raise MmmError(f"{problem} {wanted!r}" if wanted else "there is no MIDI output", hint=hint)
    output, number = outputs[wanted if wanted in outputs else matching[0]]
    try:
        return output.open_port(number, "out")
    except rtmidi.RtMidiError as error:
        raise MmmError(f"cannot open the MIDI output {wanted!r}: {error}") from None
