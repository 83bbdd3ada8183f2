"""When live notes reach a receiver in another process, beside when the clock wanted them.

    python -m benchmarks.live --seconds 300 [--midi] [--busy]

--midi listens on a virtual MIDI port, which needs python-rtmidi and ALSA, JACK or CoreMIDI. Without
sound hardware, `jackd -r -d dummy -p 64` gives one. --busy fits models all the while.
"""

import argparse
import multiprocessing
import threading
import time

import numpy as np

import mmmlang as mmm
from benchmarks.harness import heading, row
from mmmlang.music.live import stage

TEMPO = 132
# Each voice has one pitch, by which the receiver knows it, and the beats between its notes.
VOICES = {72: 1 / 4, 60: 1 / 3, 48: 1}


def listen_to_osc(heard):
    from pythonosc.dispatcher import Dispatcher
    from pythonosc.osc_server import BlockingOSCUDPServer

    dispatcher = Dispatcher()
    dispatcher.map("/mmm/note_on", lambda _, __, pitch, *___: heard(True, pitch))
    dispatcher.map("/mmm/note_off", lambda _, __, pitch: heard(False, pitch))
    server = BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server, f"osc:{server.server_address[1]}"


def listen_to_midi(heard):
    import rtmidi

    def on_message(event, _):
        status, pitch, *_ = event[0]
        if status >> 4 in (8, 9):
            heard(status >> 4 == 9, pitch)

    for system in rtmidi.get_compiled_api():
        try:
            port = rtmidi.MidiIn(system, name="benchmark")
            port.open_virtual_port("receiver")
        except rtmidi.RtMidiError:
            continue
        port.set_callback(on_message)
        return port, "benchmark:receiver"
    raise SystemExit("no MIDI system gives a virtual port")


def receive(pipe, listen):
    messages = []
    _listener, port = listen(lambda is_on, pitch: messages.append((time.monotonic(), is_on, pitch)))
    pipe.send(port)
    pipe.recv()
    pipe.send(messages)


def perform(port, seconds, busy):
    """Plays, and gives the time of beat 0."""
    models = {pitch: mmm.chain().fit([(pitch, beats)] * 2) for pitch, beats in VOICES.items()}
    for model in models.values():
        model.stream()[:1]  # loads what sampling needs, so that all three start in the first bar
    for pitch, model in models.items():
        mmm.live(f"voice_{pitch}", model, port=port, tempo=TEMPO)
    start = stage.player()._timeline.time_of(0)
    words = np.random.default_rng(0).integers(500, size=100_000).tolist()
    while busy and time.monotonic() < start + seconds:
        str(mmm.chain(order=2).fit(words))
    time.sleep(max(start + seconds - time.monotonic(), 0))
    mmm.stop()
    return start


def report(name, messages, start, seconds):
    due, late = [], []
    for pitch, beats in VOICES.items():
        arrived = np.array([at for at, is_on, own in messages if is_on and own == pitch]) - start
        due += list(wanted := np.arange(len(arrived)) * beats * 60 / TEMPO)
        late += list(1e3 * (arrived - wanted))
    due, late = np.array(due), np.array(late)
    drift = np.median(late[due > 0.9 * seconds]) - np.median(late[due < 0.1 * seconds])
    hanging = sum(1 if is_on else -1 for _, is_on, _ in messages)
    heading("receiver", "notes", "within 5 ms", "median", "99%", "worst", "drift", "hanging")
    times = [*np.percentile(abs(late), [50, 99, 100]), drift]
    row(name, len(late), f"{np.mean(abs(late) <= 5):.2%}", *(f"{t:.2f} ms" for t in times), hanging)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--midi", action="store_true")
    parser.add_argument("--busy", action="store_true")
    options = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    listen = listen_to_midi if options.midi else listen_to_osc
    context.Process(target=receive, args=(theirs, listen), daemon=True).start()
    theirs.close()
    start = perform(ours.recv(), options.seconds, options.busy)
    time.sleep(0.2)
    ours.send("done")
    name = ("MIDI" if options.midi else "OSC") + (", while fitting" if options.busy else "")
    report(name, ours.recv(), start, options.seconds)


if __name__ == "__main__":
    main()
