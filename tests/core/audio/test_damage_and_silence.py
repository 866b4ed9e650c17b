import numpy as np
import pytest

import linernotes as ln
from audio_files import likeness, music, write_audio


def noise(decibels, seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 10 ** (decibels / 20), int(48000 * seconds))


@pytest.mark.parametrize("correlation", [0, -0.3, -0.5])
def test_wide_stereo_is_mixed_as_it_is(tmp_path, correlation):
    left, other = noise(-20, 12), noise(-20, 12, 1)
    right = correlation * left + np.sqrt(1 - correlation**2) * other
    mixed = ln.Audio.load(write_audio(tmp_path / "float.wav", samples=[left, right])).samples
    assert np.allclose(mixed, (left + right) / 2, atol=1e-6)


def test_a_reversed_channel_is_turned_back_throughout(tmp_path):
    left = np.concatenate([noise(-50, 6), music(seconds=6.0)])
    right = np.concatenate([noise(-50, 6, 1), music(seconds=6.0)])
    mixed = ln.Audio.load(write_audio(tmp_path / "float.wav", samples=[left, -right])).samples
    assert np.allclose(mixed, (left + right) / 2, atol=1e-6)


@pytest.mark.parametrize("kind", ["a.mp3", "a.flac", "a.ogg", "a.opus", "a.m4a"])
def test_decoding_goes_on_past_damage_and_says_how_much_was_lost(tmp_path, kind):
    path = write_audio(tmp_path / kind, samples=noise(-20, 40))
    assert ln.Audio.load(path).lost == 0
    data = bytearray(path.read_bytes())
    data[len(data) // 4 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 4)
    path.write_bytes(data)
    audio = ln.Audio.load(path)
    assert (audio.duration, audio.lost) == pytest.approx((30, 10), abs=1.5)


def test_every_command_names_the_damage(tmp_path, model_file, command):
    path = write_audio(tmp_path / "a.flac", samples=music(seconds=8.0))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    for _ in ("decoded", "cached"):
        assert "of 8.0 s are damaged or missing" in command("tag", model_file, path, "--json").err
    assert "damaged or missing" in command("extract", path, "-o", tmp_path / "a.csv").err


def test_every_song_of_a_chained_ogg_is_heard(tmp_path):
    first = write_audio(tmp_path / "a.ogg").read_bytes()
    second = write_audio(tmp_path / "a.ogg", samples=music(1, rate=22050), rate=22050).read_bytes()
    (tmp_path / "rip.ogg").write_bytes(first + second + write_audio(tmp_path / "a.opus").read_bytes())
    audio = ln.Audio.load(tmp_path / "rip.ogg")
    assert (audio.duration, audio.lost) == pytest.approx((9, 0), abs=0.15)
    assert likeness(audio.samples[3 * 48000 : 6 * 48000], music(1)) > 0.9


@pytest.mark.parametrize("decibels", [-90, -70, -56])
def test_a_noise_floor_is_silent_and_music_as_quiet_is_not(tmp_path, decibels):
    hum = 10 ** (decibels / 20) * np.sin(np.arange(240_000) * 2 * np.pi * 50 / 48000)
    with pytest.raises(ln.AudioError, match="silent"):
        ln.Audio.load(write_audio(tmp_path / "float.wav", samples=noise(decibels, 5) + hum))
    for style in range(4):
        quiet = music(style) * 10 ** (max(decibels, -70) / 20) / music(style).std()
        assert ln.Audio.load(write_audio(tmp_path / "float.wav", samples=quiet)).duration == 3


@pytest.mark.parametrize("seconds", [10, 400])
def test_hiss_around_the_music_is_not_heard(tmp_path, seconds):
    song = music(2, seconds=6.0)
    padded = np.concatenate([noise(-68, seconds), song, noise(-68, 10, 1)])
    audio = ln.Audio.load(write_audio(tmp_path / "float.wav", samples=padded))
    assert audio.levelled().duration == pytest.approx(6, abs=0.1)
    assert len(audio.segments(2)) == 3
