"""Synthetic music in a few styles, for the demo and for tests. The same seeds give the same samples."""

import wave
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array

RATE = 22050
MAJOR, MINOR = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10)


@attrs.frozen
class Style:
    """Patterns are the sixteenths of a bar on which a drum or a note falls."""

    name: str
    tempo: float
    kick: tuple[int, ...]
    snare: tuple[int, ...]
    hat: tuple[int, ...]
    notes: tuple[int, ...]
    brightness: float
    decay: float
    drive: float


STYLES = (
    Style("dance", 124, (0, 4, 8, 12), (4, 12), (2, 6, 10, 14), (0, 3, 6, 10, 14), 0.6, 7.0, 0.8),
    Style("ambient", 72, (), (), (), (0,), 0.35, 0.3, 0.0),
    Style("rock", 132, (0, 6, 8), (4, 12), tuple(range(0, 16, 2)), tuple(range(0, 16, 2)), 0.7, 3.0, 2.5),
    Style("folk", 100, (0,), (), (4, 12), tuple(range(0, 16, 2)), 0.5, 4.0, 0.0),
)


def render(style: Style, artist: int, track: int, seconds: float) -> Array:
    """An artist has a sound of their own, which strays from the style; a track has its own key and chords."""
    voice, song = (np.random.default_rng([STYLES.index(style), artist, part]) for part in (0, track + 1))
    brightness = float(np.clip(style.brightness + voice.normal(0, 0.12), 0.1, 0.85))
    decay, drive, drums = (value * voice.lognormal(0, 0.6) for value in (style.decay, style.drive, 0.7))
    step = 15 / (style.tempo * song.lognormal(0, 0.1))
    root, scale = song.integers(48, 60), (MAJOR, MINOR)[song.integers(2)]
    chords = [0, *song.choice([1, 3, 4, 5], 3)]
    tones, beats = np.zeros((2, round(seconds * RATE)), np.float32)
    t = np.arange(min(4 * RATE, int(RATE * 5 / decay)), dtype=np.float32) / RATE
    short = np.arange(RATE // 5, dtype=np.float32) / RATE
    noise = song.normal(size=len(short) + 1)
    kit = (
        (style.kick, np.sin(2 * np.pi * (50 * short + 3 * (1 - np.exp(-30 * short)))) * np.exp(-18 * short)),
        (style.snare, 0.35 * noise[1:] * np.exp(-25 * short)),
        (style.hat, 0.08 * np.diff(noise) * np.exp(-70 * short)),
    )
    envelope = np.exp(-decay * t) * np.minimum(t * (2 + 40 * decay**2), 1) * np.minimum(20 * (t[-1] - t), 1)
    notes: dict[Any, Array] = {}

    def add(bus: Array, start: int, sound: Array) -> None:
        bus[start : start + len(sound)] += sound[: len(bus) - start]

    for position in range(int(seconds / step)):
        start, chord = int(position * step * RATE), chords[position // 16 % 4]
        for pattern, sound in kit:
            if position % 16 in pattern:
                add(beats, start, drums * sound)
        if position % 16 in style.notes:
            for degree in (chord - 7, chord, chord + 2, chord + 4, chord + 7 + 2 * song.integers(3)):
                if degree not in notes:
                    hertz = 440 * 2 ** (float(root + scale[degree % 7] + 12 * (degree // 7) - 69) / 12)
                    partials = (k for k in range(1, 9) if k * hertz < RATE / 2)
                    notes[degree] = envelope * sum(
                        brightness**k * np.sin(2 * np.pi * k * hertz * t) for k in partials
                    )
                add(tones, start, notes[degree] * song.uniform(0.5, 1))
    tones /= 3 * tones.std() + 1e-9
    mix = np.tanh((0.3 + drive) * tones) / np.tanh(0.3 + drive) * 0.5 + beats
    mix += song.normal(0, 0.002 * voice.lognormal(), len(mix))
    return (0.8 * mix / np.abs(mix).max()).astype(np.float32)


def write_wav(path: Path, samples: Array, rate: int = RATE) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())


def write_collection(folder: Path, *, artists: int = 5, tracks: int = 3, seconds: float = 8.0) -> Path:
    """Write `audio/<style>/*.wav`, an unlabelled track of each style in `new/`, and the label file."""
    lines = ["path,genre,artist"]
    (folder / "new").mkdir(parents=True, exist_ok=True)
    for number, style in enumerate(STYLES, 1):
        (folder / "audio" / style.name).mkdir(parents=True, exist_ok=True)
        for artist in range(artists):
            for track in range(tracks):
                path = f"audio/{style.name}/{style.name}-{artist + 1}-{track + 1}.wav"
                write_wav(folder / path, render(style, artist, track, seconds))
                lines.append(f"{path},{style.name},synthetic {style.name} {artist + 1}")
        write_wav(folder / "new" / f"new-{number}.wav", render(style, 1000, 0, seconds))
    (folder / "labels.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / "labels.csv"
