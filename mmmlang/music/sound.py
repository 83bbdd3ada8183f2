"""A piece as sound, to a WAV file or a loudspeaker."""

import io
import wave

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.music.notes import Piece
from mmmlang.music.synthesis import RATE, render

_INSTEAD = 'write(voices, "piece.wav") makes a file to listen to'


def wav_bytes(piece: Piece) -> bytes:
    sound, file = render(piece), io.BytesIO()
    sound *= 32767
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, RATE, len(sound), "NONE", ""))
        wav.writeframes(np.rint(sound, out=sound).astype(np.int16).data)
    return file.getvalue()


def play_piece(piece: Piece) -> None:
    try:
        import sounddevice
    except OSError:
        message = "there is no sound device to play on: the PortAudio library is not installed"
        raise MmmError(message, hint=_INSTEAD) from None
    try:
        sounddevice.check_output_settings(channels=1, samplerate=RATE)
        try:
            sounddevice.play(render(piece), RATE, blocking=True)
        finally:
            sounddevice.stop()  # or an interrupted piece would play on
    except sounddevice.PortAudioError as error:
        raise MmmError(f"there is no sound device to play on: {error}", hint=_INSTEAD) from None
