"""Chord recognition: notes from spectral peaks, chord templates, then the best path through time."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.harmony.chords import Chord, Span

RATE, WINDOW, HOP = 22050, 8192, 2048
LOWEST, OCTAVES = 24, 7  # from the MIDI note C1
# The richer the chord, the more easily a melody note or an overtone suggests it, so the more it must show.
HANDICAPS = {"maj": 0, "min": 0, "dim": 0.01, "7": 0.01} | dict.fromkeys(
    ("maj7", "min7", "hdim7", "dim7"), 0.02
)
CHORDS = tuple(Chord(root, quality) for quality in HANDICAPS for root in range(12))
# Partials 3, 5, 6, 7, 9 and 10, in semitones above their note, and the share of it that they may have.
OVERTONES = np.array([19, 28, 31, 34, 38, 40])
OVERTONE_SHARES = np.array([0.45, 0.27, 0.22, 0.18, 0.14, 0.13])
# The accompaniment lies around middle C, and a soft chord note counts nearly as much as a loud one.
CENTRE, WIDTH, COMPRESSION = 62, 13, 0.35
ROOT_IN_BASS = 0.15
# Noise correlates with its best chord about this well.
NO_CHORD = 0.45


def recognise(audio: ln.Audio, *, smoothing: float) -> list[Span]:
    """The chords of the audio. A change must gain `smoothing`, in seconds of perfect fit, to be believed."""
    audio = audio.at(RATE)
    notes = _notes(audio)
    path = _best_path(_fits(notes), smoothing * RATE / HOP)
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    # A broken chord shows all its notes only over its whole length, so each span is named again.
    lengths = np.diff(starts, append=len(path))
    named = _fits(np.add.reduceat(notes, starts, axis=1) / lengths)[:, :-1].argmax(axis=1)
    path = np.where(path == len(CHORDS), path, np.repeat(named, lengths))
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    times = [0.0, *((starts[1:] * HOP + (WINDOW - HOP) / 2) / RATE).tolist(), audio.duration]
    states = (*CHORDS, None)
    return [Span(start, end, states[state]) for start, end, state in zip(times, times[1:], path[starts])]


def _notes(audio: ln.Audio) -> ln.Array:
    """The strength of each semitone from C1, less the overtones of lower notes; notes by frames."""
    peaks, frames = audio.peaks(WINDOW, HOP), len(audio.spectrogram(WINDOW, HOP))
    pitches = peaks.pitches - peaks.tuning
    nearest = np.rint(pitches)
    strength = peaks.magnitudes * np.cos(np.pi * (pitches - nearest))
    size = 12 * OCTAVES
    cells = np.clip(nearest.astype(np.intp) - LOWEST, 0, size - 1) * frames + peaks.frames
    notes = np.bincount(cells, strength, (size + OVERTONES[-1]) * frames).reshape(-1, frames).astype(float)
    for note in range(size):
        notes[note] = np.maximum(notes[note], 0)
        notes[note + OVERTONES] -= OVERTONE_SHARES[:, None] * notes[note]
    return notes[:size]


@cache
def _templates() -> ln.Array:
    templates = np.zeros((len(CHORDS), 12))
    for template, chord in zip(templates, CHORDS):
        template[[(chord.root + up) % 12 for up in (0, *chord.notes.values())]] = 1
    templates -= templates.mean(axis=1, keepdims=True)
    return templates / np.linalg.norm(templates, axis=1, keepdims=True)


def _fits(notes: ln.Array) -> ln.Array:
    """How well each chord, and last "no chord", fits each frame; frames by states."""
    pitch = np.arange(LOWEST, LOWEST + len(notes))[:, None]

    def chroma(weights: ln.Array) -> ln.Array:
        return (notes * weights).reshape(OCTAVES, 12, -1).sum(axis=0).T

    whole = chroma(np.exp(-0.5 * ((pitch - CENTRE) / WIDTH) ** 2)) ** COMPRESSION
    whole -= whole.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(whole, axis=1, keepdims=True)
    fits = whole / (norms + 1e-30) @ _templates().T - [HANDICAPS[chord.quality] for chord in CHORDS]
    # The weight halves every three semitones, which leaves the lowest note that sounds.
    bass = chroma(0.5 ** (pitch / 3))
    fits += ROOT_IN_BASS * (bass / (bass.max(axis=1, keepdims=True) + 1e-30))[:, [c.root for c in CHORDS]]
    # What is 50 dB below the loudest frame is a rest, whatever hums in it.
    level = notes.max(axis=0)
    fits[level <= 0.003 * level.max()] = NO_CHORD - 0.1
    return np.column_stack([fits, np.full(len(fits), NO_CHORD)])


def _best_path(fits: ln.Array, cost: float) -> ln.Array:
    """Viterbi's path. Every change costs the same, so a state is reached from itself or from the leader."""
    totals = fits.copy()
    for before, now in pairwise(totals):
        now += np.maximum(before, before.max() - cost)
    leaders = totals.argmax(axis=1)
    stays = totals >= totals.max(axis=1, keepdims=True) - cost
    path = leaders.copy()
    for frame in range(len(path) - 2, -1, -1):
        if stays[frame, path[frame + 1]]:
            path[frame] = path[frame + 1]
    return path
