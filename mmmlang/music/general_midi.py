"""The names of General MIDI's instruments and drums."""

from mmmlang.music.notes import DRUMS

DRUM_CHANNEL = 9
PITCHED_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]

# In program order, with "drums" at DRUMS.
_NAMES = (
    "acoustic grand piano, bright acoustic piano, electric grand piano, honky-tonk piano, "
    "electric piano 1, electric piano 2, harpsichord, clavinet, "
    "celesta, glockenspiel, music box, vibraphone, marimba, xylophone, tubular bells, dulcimer, "
    "drawbar organ, percussive organ, rock organ, church organ, "
    "reed organ, accordion, harmonica, tango accordion, "
    "acoustic guitar (nylon), acoustic guitar (steel), electric guitar (jazz), "
    "electric guitar (clean), electric guitar (muted), overdriven guitar, distortion guitar, "
    "guitar harmonics, "
    "acoustic bass, electric bass (finger), electric bass (pick), fretless bass, "
    "slap bass 1, slap bass 2, synth bass 1, synth bass 2, "
    "violin, viola, cello, contrabass, "
    "tremolo strings, pizzicato strings, orchestral harp, timpani, "
    "string ensemble 1, string ensemble 2, synth strings 1, synth strings 2, "
    "choir aahs, voice oohs, synth voice, orchestra hit, "
    "trumpet, trombone, tuba, muted trumpet, "
    "french horn, brass section, synth brass 1, synth brass 2, "
    "soprano sax, alto sax, tenor sax, baritone sax, oboe, english horn, bassoon, clarinet, "
    "piccolo, flute, recorder, pan flute, blown bottle, shakuhachi, whistle, ocarina, "
    "lead 1 (square), lead 2 (sawtooth), lead 3 (calliope), lead 4 (chiff), "
    "lead 5 (charang), lead 6 (voice), lead 7 (fifths), lead 8 (bass + lead), "
    "pad 1 (new age), pad 2 (warm), pad 3 (polysynth), pad 4 (choir), "
    "pad 5 (bowed), pad 6 (metallic), pad 7 (halo), pad 8 (sweep), "
    "fx 1 (rain), fx 2 (soundtrack), fx 3 (crystal), fx 4 (atmosphere), "
    "fx 5 (brightness), fx 6 (goblins), fx 7 (echoes), fx 8 (sci-fi), "
    "sitar, banjo, shamisen, koto, kalimba, bagpipe, fiddle, shanai, "
    "tinkle bell, agogo, steel drums, woodblock, "
    "taiko drum, melodic tom, synth drum, reverse cymbal, "
    "guitar fret noise, breath noise, seashore, bird tweet, "
    "telephone ring, helicopter, applause, gunshot, drums"
)
INSTRUMENTS = _NAMES.split(", ")

PROGRAMS = {name: program for program, name in enumerate(INSTRUMENTS)} | {
    "piano": 0, "electric piano": 4, "organ": 19, "guitar": 24, "bass": 32, "double bass": 43,
    "harp": 46, "strings": 48, "choir": 52, "horn": 60, "sax": 65, "percussion": DRUMS,
}  # fmt: skip

DRUM_NOTES = {
    "kick": 36, "rim": 37, "snare": 38, "clap": 39, "hihat": 42, "low_tom": 45, "open_hihat": 46,
    "mid_tom": 47, "crash": 49, "high_tom": 50, "ride": 51, "tambourine": 54, "cowbell": 56,
}  # fmt: skip
