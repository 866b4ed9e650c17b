"""The 22 descriptors: what each means, and its name in MusicExtractor's results."""

import linernotes as ln


def _band(name: str, edges: str, idea: str) -> ln.Feature:
    description = f"Energy from {edges} Hz, with the track at a standard loudness"
    return ln.Feature(
        f"spectral_energyband_{name}",
        description,
        "timbre",
        idea=idea,
        high=f"strong {idea}",
        low=f"weak {idea}",
    )


# In the order of the published tables' columns.
DESCRIPTORS = {
    "rhythm.danceability": ln.Feature(
        "danceability", "How steadily the level fluctuates over a third of a second to nine seconds",
        "rhythm", high="a strong, regular groove", low="a free, drifting flow",
    ),
    "lowlevel.average_loudness": ln.Feature(
        "loudness", "How close the average level is to the loudest passage: compression, not volume",
        "dynamics", idea="dynamic range", high="a constantly full level", low="quiet and loud passages",
    ),
    "tonal.chords_changes_rate": ln.Feature(
        "chords_changes_rate", "The share of moments at which the chord changes",
        "harmony", high="quickly changing chords", low="long-held chords",
    ),
    "lowlevel.dynamic_complexity": ln.Feature(
        "dynamic_complexity", "How far the level strays from its average",
        "dynamics", "dB", "dynamic range", "wide swings in level", "an even level",
    ),
    "lowlevel.zerocrossingrate.mean": ln.Feature(
        "zerocrossingrate", "The share of samples at which the waveform crosses zero",
        "timbre", idea="brightness", high="a bright or hissing sound", low="a dark, smooth sound",
    ),
    "tonal.chords_number_rate": ln.Feature(
        "chords_number_rate", "The number of different chords, over the length of the track",
        "harmony", high="many different chords", low="few different chords",
    ),
    "lowlevel.pitch_salience.mean": ln.Feature(
        "pitch_salience", "How evenly spaced the partials of the sound are",
        "timbre", high="a sound rich in harmonics", low="a sound with few harmonics",
    ),
    "lowlevel.spectral_centroid.mean": ln.Feature(
        "spectral_centroid", "The centre of the spectrum's energy, as the ear weights it",
        "timbre", "Hz", "brightness", "a bright sound", "a dark sound",
    ),
    "lowlevel.spectral_complexity.mean": ln.Feature(
        "spectral_complexity", "The number of clear peaks in the spectrum",
        "timbre", idea="density", high="a dense texture", low="a sparse texture",
    ),
    "lowlevel.spectral_decrease.mean": ln.Feature(
        "spectral_decrease", "The slope of the spectrum's energy from low to high frequencies",
        "timbre", idea="bass", high="a light low end", low="a heavy low end",
    ),
    "lowlevel.spectral_energyband_high.mean": _band("high", "4,000 to 20,000", "treble"),
    "lowlevel.spectral_energyband_low.mean": _band("low", "20 to 150", "bass"),
    "lowlevel.spectral_energyband_middle_high.mean": _band("middle_high", "800 to 4,000", "upper midrange"),
    "lowlevel.spectral_energyband_middle_low.mean": _band("middle_low", "150 to 800", "lower midrange"),
    "lowlevel.spectral_entropy.mean": ln.Feature(
        "spectral_entropy", "How evenly the sound is spread over all frequencies",
        "timbre", "bits", "density", "a noisy sound", "a clear, tonal sound",
    ),
    "lowlevel.spectral_flux.mean": ln.Feature(
        "spectral_flux", "How much the spectrum changes from one moment to the next",
        "timbre", high="a restless sound", low="a sustained sound",
    ),
    "lowlevel.spectral_rolloff.mean": ln.Feature(
        "spectral_rolloff", "The frequency below which 85% of the energy lies",
        "timbre", "Hz", "brightness", "a bright sound", "a dark sound",
    ),
    "lowlevel.spectral_spread.mean": ln.Feature(
        "spectral_spread", "The variance of the spectrum around its centre, as the ear weights it",
        "timbre", "Hz²", high="a wide spectrum", low="a narrow spectrum",
    ),
    "rhythm.onset_rate": ln.Feature(
        "onset_rate", "How often a note or a drum stroke begins",
        "rhythm", "per second", high="busy playing", low="sparse playing",
    ),
    "metadata.audio_properties.length": ln.Feature(
        "length", "The length of the track", "length", "s", high="a long track", low="a short track",
    ),
    "rhythm.bpm": ln.Feature("bpm", "The tempo", "rhythm", "BPM", "tempo", "a fast tempo", "a slow tempo"),
    "rhythm.beats_loudness.mean": ln.Feature(
        "beats_loud", "The energy on the beats, with the track at a standard loudness",
        "rhythm", high="heavy beats", low="light beats",
    ),
}  # fmt: skip
