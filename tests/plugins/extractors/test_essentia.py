import numpy as np
import pytest
import soxr

import linernotes as ln
from linernotes.audio.synthetic import STYLES, render, write_wav
from linernotes.testing import check_extractor
from linernotes_plugins.extractors.essentia import DESCRIPTORS, Essentia
from linernotes_plugins.extractors.essentia.frames import RATE, algorithms

pytest.importorskip("essentia")


def music(style, seconds=8.0):
    samples = soxr.resample(render(STYLES[style], 0, 0, seconds), 22050, RATE)
    return samples + np.random.default_rng(0).normal(0, 0.001, len(samples))


def quiet_with_a_crash():
    """Its replay gain clips it."""
    samples = music(3) / 20
    samples[RATE : RATE + 2000] *= 20
    return samples


@pytest.mark.parametrize(
    "make", [lambda: music(0), lambda: music(1), lambda: music(2, 5.3), quiet_with_a_crash], ids=list("abcd")
)
def test_the_descriptors_are_those_of_music_extractor(make, tmp_path):
    write_wav(path := tmp_path / "track.wav", make(), RATE)
    theirs = algorithms().MusicExtractor()(str(path))[0]
    expected = {feature.name: theirs[key] for key, feature in DESCRIPTORS.items()}
    ours = Essentia().extract(ln.Audio.load(path))
    changes = [values.pop("chords_changes_rate") for values in (ours, expected)]
    assert ours == pytest.approx(expected, rel=0.005, abs=0)
    assert changes[0] == pytest.approx(changes[1], abs=0.012)


def test_digital_silence_counts_as_it_does_in_music_extractor(tmp_path):
    write_wav(path := tmp_path / "track.wav", np.pad(music(0), (2 * RATE, RATE)), RATE)
    theirs, ours = algorithms().MusicExtractor()(str(path))[0], Essentia().extract(ln.Audio.load(path))
    for name in ("spectral_centroid", "spectral_entropy", "spectral_rolloff", "zerocrossingrate"):
        assert ours[name] == pytest.approx(theirs[f"lowlevel.{name}.mean"], rel=0.02)


@pytest.mark.parametrize("full", [False, True])
def test_silent_stretches_give_the_same_values_on_every_run(full):
    audio = ln.Audio(np.pad(music(0, 3), (3 * RATE, RATE)), RATE)
    first, again = (Essentia(full=full).prepare(audio)["values"] for _ in range(2))
    assert np.isfinite(first).all()
    np.testing.assert_array_equal(first, again)


def test_the_full_set_has_music_extractors_values_and_the_22_under_their_names(tmp_path):
    write_wav(path := tmp_path / "track.wav", music(2, 5), RATE)
    theirs, audio = algorithms().MusicExtractor()(str(path))[0], ln.Audio.load(path)
    full, few = Essentia(full=True).extract(audio), Essentia().extract(audio)
    means = {key.removesuffix(".mean") for key in theirs.descriptorNames() if key.endswith(".mean")}
    assert all(any(ln.snake_case(key.partition(".")[2]) in name for name in full) for key in means)
    assert {name: full[name] for name in few} == pytest.approx(few, rel=0.02, abs=0)
    assert full["barkbands_stdev_3"] == pytest.approx(theirs["lowlevel.barkbands.stdev"][2], rel=1e-3)
    assert full["mfcc_mean_2"] == pytest.approx(theirs["lowlevel.mfcc.mean"][1], rel=1e-3)


def test_length_is_the_files_or_the_segments_and_can_be_left_out():
    excerpted = ln.Audio(music(0, 4), RATE, file_seconds=3600, excerpts=8)
    assert Essentia().extract(excerpted)["length"] == 3600
    assert Essentia().extract(excerpted.segments(2)[1])["length"] == 2
    assert set(Essentia().extract(excerpted)) - set(Essentia(length=False).extract(excerpted)) == {"length"}


@pytest.mark.parametrize("full", [False, True])
def test_a_lone_click_is_refused_with_the_cause(full):
    with pytest.raises(ln.AudioError, match="too quiet"):
        Essentia(full=full).extract(ln.Audio(np.eye(1, 10 * RATE, RATE)[0], RATE))


@pytest.mark.parametrize("full", [False, True])
def test_contract(full):
    check_extractor(Essentia(full=full))


def test_the_papers_presets():
    assert len(ln.Pipeline("e22").extractors[0].features()) == 22
    parts = {part.name: part for part in ln.Pipeline("all-62").extractors}
    assert list(parts) == ["essentia", "tagger", "harmony", "perceptual"]
    assert not parts["harmony"].major_dominants
