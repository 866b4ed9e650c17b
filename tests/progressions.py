"""Chord progressions rendered to audio, with their true chords. The harmony benchmark uses them too."""

import numpy as np

import linernotes as ln

RATE = 22050
NOTES = {
    "maj": (0, 4, 7),
    "min": (0, 3, 7),
    "dim": (0, 3, 6),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "min7": (0, 3, 7, 10),
    "hdim7": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
}
# Each chord is its root in semitones above the key, and its quality.
PROGRESSIONS = {
    "pop": ((0, "maj"), (7, "maj"), (9, "min"), (5, "maj"), (2, "min"), (7, "7"), (0, "maj")),
    "minor": ((0, "min"), (5, "min"), (2, "dim"), (7, "maj"), (8, "maj"), (11, "dim7"), (0, "min")),
    "jazz": ((2, "min7"), (7, "7"), (0, "maj7"), (11, "hdim7"), (4, "7"), (9, "min7"), (5, "maj7")),
}
_K = np.arange(1, 13)
# The strengths of the partials, and how fast a note dies away.
TIMBRES = {
    "sine": (1.0 * (_K == 1), 0.0),
    "piano": (0.6 ** (_K - 1), 1.5),
    "sawtooth": (1 / _K, 0.0),
    "reed": (_K % 2 / _K, 0.3),
}


def render(chords, timbre="piano", style="block", *, seed=0):
    """The audio and the times of its changes. The style is "block" chords alone; a "band", which inverts
    them, plays out of tune and adds a bass, a melody with passing notes, drums and noise; or that band
    with "broken" chords, a note to a beat."""
    band = style != "block"
    random = np.random.default_rng(seed)
    partials, decay = TIMBRES[timbre]
    cycle = partials @ np.sin(2 * np.pi * np.outer(_K, np.arange(4096) / 4096))
    tuning = random.uniform(-0.3, 0.3) * band

    def tone(pitch, size):
        t = np.arange(size) / RATE
        phase = 440 * 2 ** ((pitch + tuning - 69) / 12) * t + random.random()
        envelope = np.exp(-decay * t) * np.minimum(100 * np.minimum(t, t[::-1]), 1)
        return cycle[(phase * 4096).astype(int) % 4096] * envelope

    pieces = []
    for root, quality in chords:
        beat = round(random.uniform(1, 2) * RATE / 4)
        pitches = [48 + root % 12 + up for up in NOTES[quality]]
        if band:
            lowest = random.integers(52, 61)
            pitches = [lowest + (pitch - lowest) % 12 for pitch in pitches]
        piece = np.zeros(4 * beat)
        for place, pitch in enumerate(pitches):
            start = place * beat * (style == "broken")
            piece[start:] += tone(pitch, 4 * beat - start) * random.uniform(0.7, 1)
        if band:
            tune = 12 + random.choice(pitches, 4) + [0, 0, 0, random.choice([-2, -1, 1, 2])]
            piece += 1.2 * tone(36 + root % 12, 4 * beat)
            piece += 0.7 * np.concatenate([tone(pitch, beat) for pitch in tune])
            t = np.arange(beat) / RATE
            kick = 3 * np.sin(2 * np.pi * (50 * t + 3 * (1 - np.exp(-30 * t)))) * np.exp(-18 * t)
            snare = 2 * random.normal(size=beat) * np.exp(-25 * t)
            piece += np.concatenate([kick, snare] * 2) + random.normal(0, 0.05, 4 * beat)
        pieces.append(piece)
    samples = np.concatenate(pieces)
    return ln.Audio(0.8 * samples / np.abs(samples).max(), RATE), np.cumsum([len(p) for p in pieces]) / RATE


def in_key(name, key):
    return [((key + root) % 12, quality) for root, quality in PROGRESSIONS[name]]


def share_right(spans, chords, ends):
    """The share of 10 ms frames with the right root and quality, those at the changes included."""
    times = np.arange(0.005, ends[-1] - 0.005, 0.01)
    heard = np.searchsorted([span.end for span in spans], times)
    return np.mean([spans[i].chord == chords[j] for i, j in zip(heard, np.searchsorted(ends, times))])
