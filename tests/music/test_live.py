"""Live playing, on a clock that the tests turn. The real process runs too, but is not timed."""

import json
import signal
import socket
import subprocess
import sys
from fractions import Fraction

import pytest
from pythonosc.osc_message import OscMessage

import mmmlang as mmm
from mmmlang import MmmError
from mmmlang.music.live import stage
from mmmlang.music.live.player import LEAD_IN, Player
from mmmlang.music.live.ports import MidiPort
from mmmlang.music.live.sequencer import Sequencer

PATIENCE = 120  # seconds before a test gives up; none waits that long when all is well


class Studio:
    """A clock, a link to a sequencer, and a MIDI output that keeps what it is sent."""

    def __init__(self):
        self.time, self.heard, self.sequencer = 1000.0, [], Sequencer()
        self.sequencer.ports["synth"] = MidiPort(self)

    def now(self):
        return self.time

    def sleep(self, seconds):
        end = self.time + seconds
        while (due := self.sequencer.advance(self.time)) is not None and due <= end:
            self.time = due
        self.time = end

    def send(self, *order):
        self.sequencer.obey(*json.loads(json.dumps(order)))

    def close(self):
        self.sequencer.release()

    def send_message(self, message):
        self.heard.append((round(self.time - 1000 - LEAD_IN, 5), *message))

    def notes(self):
        """(start, end, pitch) in seconds. Every note must have been released."""
        notes, sounding = [], {}
        for time, status, pitch, *_ in self.heard:
            if status >> 4 == 9:
                assert (status & 15, pitch) not in sounding
                sounding[status & 15, pitch] = time
            elif status >> 4 == 8:
                notes.append((sounding.pop((status & 15, pitch)), time, pitch))
        assert not sounding
        return sorted(notes)


@pytest.fixture
def studio(monkeypatch):
    studio = Studio()
    monkeypatch.setattr(stage, "_player", Player(studio))
    return studio


def test_voices_share_a_clock_and_play_once(studio):
    mmm.live("top", {"pitch": [72, "rest", 72], "duration": 0.5}, port="synth", tempo=60)
    mmm.live("low", {"pitch": "c3 g3", "duration": 2, "instrument": "cello"})
    assert (studio.time, studio.heard) == (1000, [])
    mmm.wait()
    assert studio.notes() == [(0, 0.5, 72), (0, 2, 48), (0, 2, 55), (1, 1.5, 72)]
    assert (0, 0xC1, 42) in studio.heard


def test_a_new_model_takes_over_at_the_next_bar(studio):
    mmm.run(
        'slow = {pitch: parse("[c4] :{c4=1}"), duration: 2}\n'
        'live("a", slow, port="synth", tempo=60, meter="3/4")\n'
        'wait(1); live("a", parse("[d4] :{d4=1}")); wait(4); stop()'
    )
    assert studio.notes() == [(0, 2, 60), (2, 3, 60), (3, 4, 62), (4, 5, 62)]


def test_waiting_whole_bars_misses_none(studio):
    for pitch in (60, 62, 64):
        mmm.live("a", {"pitch": pitch, "duration": 4}, port="synth", loop=True)
        mmm.wait(4)
    mmm.stop()
    assert studio.notes() == [(0, 2, 60), (2, 4, 62), (4, 6, 64)]


def test_a_change_of_tempo_reaches_every_voice_at_the_bar(studio):
    mmm.live("a", {"pitch": 60, "duration": 2}, port="synth", tempo=60, loop=True)
    mmm.wait(1)
    mmm.live("b", {"pitch": "kick"}, tempo=120)
    mmm.wait(7)
    mmm.stop()
    assert studio.notes() == [(0, 2, 60), (2, 4, 60), (4, 4.5, 36), (4, 5, 60), (5, 6, 60)]
    assert (4, 0x99, 36, 80) in studio.heard


def test_an_hour_of_triplets_does_not_drift(studio):
    mmm.live("a", {"pitch": 60, "duration": 1 / 3}, port="synth", tempo=70, loop=True)
    mmm.wait(4200)
    mmm.stop()
    starts = [start for start, *_ in studio.notes()]
    assert starts == pytest.approx([float(Fraction(2 * i, 7)) for i in range(12_600)], abs=1e-4)


@pytest.mark.parametrize(
    "mistake",
    ['["h4"]', 'parse("[x] :{x=1}")', '[62], port="osc:0"', '[62], instrument="vilin"',
     '[62], meter="3/5"', "[62], tempo=0", "[62], channel=17", "chain()", "[]"],
)  # fmt: skip
def test_an_error_leaves_the_music_playing(studio, mistake):
    mmm.live("a", [60], port="synth", tempo=60, loop=True)
    mmm.wait(1)
    with pytest.raises(MmmError):
        mmm.run(f'live("a", {mistake})')
    mmm.wait(7)
    mmm.stop()
    assert studio.notes() == [(beat, beat + 1, 60) for beat in range(8)]


def test_a_late_bad_value_ends_only_its_own_voice(studio, capsys):
    mmm.live("bad", iter([48] * 40 + ["oops"]), port="synth")
    mmm.live("good", [60] * 50)
    mmm.wait()
    assert [pitch for *_, pitch in studio.notes()].count(60) == 50
    assert "live voice 'bad' has ended" in capsys.readouterr().err


def test_an_end_symbol_is_no_note_and_places_are_kept(studio):
    bar = [("c4", 1, "beat 3 of 3/4")]
    mmm.live("a", mmm.chain(end=".").fit([bar, bar]), port="synth", tempo=60)
    mmm.wait(6)
    mmm.stop()
    assert studio.notes() == [(2, 3, 60), (5, 6, 60)]


def test_stopping_one_voice_releases_its_note(studio):
    mmm.live("a", {"pitch": 60, "duration": 100}, port="synth", tempo=60)
    mmm.live("b", {"pitch": 48, "duration": 3})
    mmm.wait(1)
    mmm.stop("a")
    mmm.wait()
    assert studio.notes() == [(0, 1, 60), (0, 3, 48)]
    with pytest.raises(MmmError, match="no voice called 'c'"):
        mmm.stop("c")


def test_a_script_without_files_cannot_play(studio):
    with pytest.raises(MmmError, match="without access"):
        mmm.run('live("a", [60], port="synth")', files=False)


@pytest.fixture
def receiver():
    """An OSC port on loopback, and a way to take the next message from it."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(PATIENCE)

        def receive():
            message = OscMessage(server.recv(1024))
            return message.address, *message.params[:2]

        yield f"osc:{server.getsockname()[1]}", receive


ENDLESS = 'live("pad", {{pitch: 60, duration: 100000}}, port="{}")'
ON, OFF = ("/mmm/note_on", "pad", 60), ("/mmm/note_off", "pad", 60)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_note_hangs_however_a_script_ends(receiver, ending):
    port, receive = receiver
    with subprocess.Popen([sys.executable, "-m", "mmmlang", "-e", ENDLESS.format(port)]) as script:
        try:
            assert receive() == ON
        finally:
            script.send_signal(ending)
        assert receive() == OFF


def test_the_prompt_stays_free_and_ctrl_c_silences_it(receiver, tmp_path, monkeypatch):
    import pexpect

    port, receive = receiver
    for name, value in {"HOME": tmp_path, "XDG_STATE_HOME": tmp_path, "TERM": "xterm"}.items():
        monkeypatch.setenv(name, str(value))
    with pexpect.spawn(sys.executable, ["-m", "mmmlang"], timeout=PATIENCE) as repl:
        repl.expect("mmm>")
        repl.send(ENDLESS.format(port) + "\r")
        assert receive() == ON
        repl.send("1 / 0\r")
        repl.expect("division by zero")
        repl.expect("mmm>")
        repl.sendintr()
        assert receive() == OFF
        assert repl.isalive()
