"""`timbre`, `rhythm` and `tonality` on signals whose answers are known."""

import subprocess
import sys

import librosa
import numpy as np
import pytest
import soxr

import linernotes as ln
from linernotes.audio.synthetic import RATE, STYLES, render
from linernotes.testing import check_extractor
from linernotes_plugins.extractors.rhythm import Rhythm
from linernotes_plugins.extractors.timbre import Timbre
from linernotes_plugins.extractors.tonality import Tonality

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

EXTRACTORS = (Timbre(), Rhythm(), Tonality())
FEATURES = [feature for extractor in EXTRACTORS for feature in extractor.features()]
TIME = np.arange(6 * RATE) / RATE


def vector(samples, rate=RATE):
    audio = ln.Audio(samples, rate)
    return np.concatenate([each.prepare(audio.at(each.sample_rate))["values"] for each in EXTRACTORS])


def hear(samples, rate=RATE):
    return dict(zip((feature.name for feature in FEATURES), vector(samples, rate)))


def noise(seconds=6):
    return np.random.default_rng(0).normal(size=round(seconds * RATE))


def sine(hertz):
    return np.sin(2 * np.pi * hertz * TIME)


def note(pitch, seconds=6, depth=0.0, rate=6):
    pitches = pitch + depth * sine(rate)[: round(seconds * RATE)]
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitches - 69) / 12)) / RATE
    return sum(np.sin(k * phase) / k for k in range(1, 6))


def chord(*pitches, seconds=6):
    return sum(note(pitch, seconds) for pitch in pitches)


def hits(tempo, offsets=(0,), seconds=8, sound=None):
    sound = noise(0.1) * np.exp(-50 * TIME[: RATE // 10]) if sound is None else sound
    samples = np.zeros((seconds + 2) * RATE)
    for beat in range(int(seconds * tempo / 60) + 1):
        for offset in offsets:
            start = round((beat + offset) * 60 / tempo * RATE)
            samples[start : start + len(sound)] += sound * (0.6 if offset else 1)
    return samples[: seconds * RATE]


def cadence(tonic, third):
    roots = ((0, third), (5, third), (7, 4), (0, third))
    return np.concatenate([chord(tonic + r, tonic + r + t, tonic + r + 7, seconds=1) for r, t in roots])


@pytest.fixture(scope="module")
def music():
    return render(STYLES[2], 0, 0, 8)


@pytest.fixture(scope="module")
def distance(music):
    """How far each feature of a version lies from the original's, in standard deviations over music."""
    spread = np.std([vector(render(style, k, 0, 4)) for style in STYLES for k in range(3)], axis=0)
    # No synthetic style bends its notes.
    assert all(each > 0 or feature.name.startswith("lead_") for each, feature in zip(spread, FEATURES))
    original = vector(music)
    return lambda samples, rate=RATE: np.abs(vector(samples, rate) - original) / (spread + 1e-3)


@pytest.mark.parametrize("extractor", EXTRACTORS, ids=lambda extractor: extractor.name)
def test_contract(extractor):
    check_extractor(extractor)


def test_every_feature_can_be_a_reason():
    assert len({feature.name for feature in FEATURES}) == len(FEATURES)
    for feature in FEATURES:
        assert feature.idea and feature.high and feature.low and feature.high != feature.low
        assert "{" not in feature.description + feature.idea + feature.high + feature.low
        assert not any(word in feature.idea + feature.high + feature.low for word in ("dB", "Hz", "movement"))


def test_extractors_do_not_affect_one_another(music):
    alone = [each.extract(ln.Audio(music, RATE)) for each in EXTRACTORS]
    assert np.array_equal(np.concatenate(alone), vector(music))


def test_extraction_needs_numpy_alone():
    code = (
        "import sys, numpy as np, linernotes as ln\n"
        "from linernotes_plugins.extractors import timbre, rhythm, tonality\n"
        "for kind in timbre.Timbre, rhythm.Rhythm, tonality.Tonality:\n"
        "    kind().extract(ln.Audio(np.sin(np.arange(44100)), 44100))\n"
        "print(sorted({'scipy', 'numba', 'librosa', 'sklearn', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_playback_level_does_not_matter(music, distance):
    assert distance(music / 4).max() < 1e-3
    assert distance(np.round(music * 32767 / 4) / 32767).max() < 0.1


@pytest.mark.parametrize("rate", [16_000, 44_100, 48_000])
def test_sample_rate_does_not_matter(music, distance, rate):
    assert distance(soxr.resample(music, RATE, rate), rate).max() < 0.05


def test_digital_silence_around_the_music_does_not_matter(music, distance):
    moved = distance(np.pad(music, (54_321, 3 * RATE)))
    assert moved.max() < 0.25 and moved.mean() < 0.02


def test_length_does_not_matter(music):
    """A half-minute played three times has the features of one."""
    passage = np.resize(soxr.resample(music, RATE, 16_000), 30 * 16_000)
    passage = np.roll(passage, -passage.argmax())
    assert vector(np.tile(passage, 3), 16_000) == pytest.approx(vector(passage, 16_000), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    "samples",
    [
        noise(0.99),
        np.concatenate([noise(1), np.zeros(RATE), noise(1), np.zeros(5 * RATE), noise(1)]),
        np.eye(1, 2 * RATE, 9000)[0],
        np.full(RATE, 0.5),
        sine(5),
        sine(10_000),
    ],
    ids=["one second", "gaps", "click", "offset", "infrasound", "whistle"],
)
def test_odd_audio_gives_finite_values(samples):
    assert np.isfinite(vector(samples)).all()


def test_energy_is_found_in_its_band():
    heard = hear(sine(70) + sine(600) / 10)
    assert heard["bass_share"] == pytest.approx(0, abs=0.1)
    assert heard["mids_share"] == pytest.approx(-20, abs=0.2)
    assert heard["treble_share"] < -45
    assert hear(sine(1000))["brightness"] == pytest.approx(1000, rel=0.1)


def test_cepstral_phrases_are_true():
    spectrum = np.fft.rfft(noise())
    hertz = np.fft.rfftfreq(len(TIME), 1 / RATE)

    def emphasised(*places):
        gain = 1 + sum(3 * np.exp(-(((hertz - place) / (0.1 * (place + 300))) ** 2)) for place in places)
        return hear(np.fft.irfft(spectrum * gain))

    plain = hear(noise())
    for feature in (each for each in FEATURES if each.name in ("mfcc_3", "mfcc_6", "mfcc_12")):
        notes = (librosa.note_to_hz(phrase.split()[-1]) for phrase in (feature.high, feature.low))
        high, low = (emphasised(note)[feature.name] for note in notes)
        assert low + 3 < plain[feature.name] < high - 3
    assert hear(np.fft.irfft(spectrum / (hertz + 100)))["mfcc_1"] > plain["mfcc_1"] + 30
    assert emphasised(900, 1200, 1500)["mfcc_2"] < plain["mfcc_2"] - 10


def test_tones_noise_and_hits_are_told_apart():
    tone, hiss, drum = hear(note(72)), hear(noise()), hear(hits(120))
    assert tone["mids_hold_1_s"] > 0.95 and abs(hiss["mids_hold_1_s"]) < 0.05
    assert tone["mids_peakiness"] > hiss["mids_peakiness"] + 2
    assert tone["mids_harmonic"] > 0.8 > 0.1 > drum["mids_harmonic"]
    assert drum["mids_percussive"] > hiss["mids_percussive"] > tone["mids_percussive"] + 10


def test_dynamics():
    steady = hear(sine(1000))
    assert steady["crest"] == pytest.approx(3.01, abs=0.1)
    assert steady["quiet_level"] == pytest.approx(0, abs=0.1)
    stepped = hear(sine(1000) * np.where(sine(1) > 0, 1, 0.1))
    assert stepped["loud_level"] - stepped["quiet_level"] == pytest.approx(20, abs=0.5)
    plucked = noise() * np.exp(-8 * (TIME % 0.5))
    assert hear(plucked)["treble_strike"] > 1 and hear(plucked[::-1])["treble_strike"] < -1


@pytest.mark.parametrize(("rate", "grain"), [(24, "flutter"), (45, "rattle")])
def test_grain_follows_the_rate(rate, grain):
    heard = hear(sine(5000) * (1 + sine(rate) / 2))
    assert max(("flutter", "rattle"), key=lambda name: heard[f"treble_{name}"]) == grain


@pytest.mark.parametrize("tempo", [50, 72, 100, 128, 155])
def test_tempo_and_onset_rate(tempo):
    heard = hear(hits(tempo))
    assert heard["tempo"] == pytest.approx(tempo, rel=0.01)
    assert heard["beat"] > 0.7
    assert heard["hard_onset_rate"] == pytest.approx(tempo / 60, rel=0.1)


@pytest.mark.parametrize("rate", [8000, 11_025, 48_000])
def test_tempo_does_not_change_with_the_sample_rate(music, rate):
    assert hear(soxr.resample(music, RATE, rate), rate)["tempo"] == pytest.approx(
        hear(music)["tempo"], rel=0.005
    )


def test_a_track_with_two_tempos_gets_one_of_them():
    samples = np.concatenate([hits(90, seconds=30), hits(130, seconds=30)])
    assert hear(samples)["tempo"] == pytest.approx(130, rel=0.01)


def test_swing_and_straight_eighths():
    straight, swung = hear(hits(100, (0, 1 / 2))), hear(hits(100, (0, 2 / 3)))
    assert straight["eighths"] > 0.7 > 0 > straight["shuffle"]
    assert swung["shuffle"] > 0.3 > 0 > swung["eighths"]


def test_pulse_is_found_in_its_band():
    kick = (sine(60) * np.sin(5 * np.pi * TIME) ** 2)[: RATE // 5]
    heard = hear(hits(120, seconds=6, sound=kick) + noise() / 100)
    assert heard["bass_pulse"] > 0.9 and heard["treble_pulse"] < 0.3
    assert heard["bass_repetition"] > 0.9 and heard["treble_repetition"] < 0.3


@pytest.mark.parametrize(("rate", "name"), [(0.6, "0_1"), (3, "2_4"), (11, "8_14")])
def test_motion_follows_the_rate(rate, name):
    heard = hear(noise() * (1 + sine(rate) / 2))
    for prefix in ("treble_motion_", "loudness_motion_"):
        assert max((key for key in heard if key.startswith(prefix)), key=heard.get) == f"{prefix}{name}_hz"


@pytest.mark.parametrize("tonic", [55, 60, 63.3])
def test_major_and_minor_in_any_key_and_tuning(tonic):
    major, minor = hear(cadence(tonic, 4)), hear(cadence(tonic, 3))
    assert major["mode"] > 0.1 and minor["mode"] < -0.1
    assert major["major_share"] > 0.9 and minor["major_share"] == pytest.approx(0.25, abs=0.1)
    assert major["degree_major_third"] > 3 * major["degree_minor_third"]
    assert minor["degree_minor_third"] > 3 * minor["degree_major_third"]
    assert min(major["key_clarity"], major["in_tune"]) > 0.8


def test_harmonic_change_dissonance_and_register():
    fifth, cluster = hear(chord(60, 67)), hear(chord(60, 61, 62))
    assert fifth["change_1_s"] < 0.01 and hear(cadence(60, 4))["change_1_s"] > 0.3
    assert cluster["middle_dissonance"] > fifth["middle_dissonance"] + 6
    assert cluster["semitone_clusters"] > fifth["semitone_clusters"] + 3
    assert hear(sine(440))["mean_pitch"] == pytest.approx(69, abs=0.01)


@pytest.mark.parametrize("depth", [0.2, 1])
def test_vibrato_is_neither_a_slide_nor_a_pulse(depth):
    steady, sung, slid = hear(note(64)), hear(note(64, depth=depth)), hear(note(64, depth=depth, rate=2))
    assert steady["lead_still"] > 0.95 and abs(steady["vibrato"]) < 1
    assert sung["vibrato"] > 15 > sung["bends"] and slid["bends"] > 15 > slid["vibrato"]
    assert sung["onset_rate"] == 0


def test_a_voice_is_told_from_fixed_pitches_and_from_noise():
    sung, played, hiss = (
        hear(each + noise() / 30) for each in (note(60, depth=1, rate=2), note(60), noise())
    )
    assert sung["glide_450_with_900"] > 0.8 and sung["slides_450_to_900_hz"] > 0.7
    assert max(played["glide_450_with_900"], hiss["glide_450_with_900"]) < 0.2
    assert sung["lead_scoops"] > 0.5 and played["lead_scoops"] == 0
    assert min(sung["lead_unbroken"], played["lead_unbroken"]) > 0.95 and hiss["lead_unbroken"] < 0.1
