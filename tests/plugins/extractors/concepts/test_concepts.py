"""The extractor: its words, its values, and its weights' travels to workers and into models."""

import pickle
import re
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import linernotes as ln
from linernotes import testing
from linernotes.testing.samples import sample_audio
from linernotes_plugins.extractors.concepts import Concepts, vocabulary
from linernotes_plugins.extractors.concepts import weights as in_memory
from made_up_weights import write_made_up_weights


@pytest.mark.parametrize(("settings", "count"), [({}, 100), ({"hidden": True}, 500), ({"only": "vocals"}, 1)])
def test_it_keeps_the_contract(weights, settings, count):
    testing.check_extractor(extractor := Concepts(**settings))
    assert len(extractor.features()) == count
    assert sum(feature.opaque for feature in extractor.features()) == max(0, count - 100)


@pytest.mark.parametrize("settings", [{"patches": 0}, {"only": "piano"}, {"only": "vocals", "hidden": True}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ln.LinernotesError, match="concepts"):
        Concepts().configure(**settings)


def test_listing_needs_no_weights(command):
    listed = command("plugins", "concepts")
    assert listed.status == 0 and "mtt_piano" in listed.out and "Downloading" not in listed.err
    assert not in_memory.store().exists()


def test_importing_it_is_light():
    heavy = {"torch", "scipy", "numba", "librosa", "pandas", "filelock"}
    code = f"import sys, {Concepts.__module__}; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_synonyms_and_opposites_are_one_idea_in_a_musician_s_words():
    by_name = {feature.name: feature for feature in Concepts().features()}
    for names in ("mtt_woman mtt_female_vocal msd_female_vocalists", "mtt_guitar msd_guitar"):
        assert len({(by_name[name].idea, by_name[name].high) for name in names.split()}) == 1
    for one, other in [
        ("mtt_fast", "mtt_slow"),
        ("mtt_vocal", "mtt_no_vocals"),
        ("mtt_voice", "msd_instrumental"),
    ]:
        assert (by_name[one].idea, by_name[one].high) == (by_name[other].idea, by_name[other].low)
    assert len({(f.idea, f.family) for f in by_name.values()}) == len({f.idea for f in by_name.values()})
    assert all(f.high and f.low and not re.search("dB|Hz|movement", f.high + f.low) for f in by_name.values())
    ideas = [idea for family in vocabulary.FAMILIES.values() for idea in family]
    worded = [tag for idea in ideas for tag in (*(idea.tags or [idea.name]), *idea.opposites)]
    assert sorted(worded) == sorted({tag for _, tag in vocabulary.OUTPUTS})


def test_the_vocals_number_rises_with_singing_and_falls_with_instrumental():
    slopes = dict(zip((f.name for f in Concepts().features()), vocabulary.vocals(np.eye(100))))
    assert slopes["mtt_singing"] > 0 > slopes["msd_instrumental"] and slopes["mtt_piano"] == 0


def test_values_follow_the_music_but_not_its_level_or_length(weights):
    def values(samples):
        return Concepts().extract(ln.Audio(samples, 16_000))

    def drone(hertz, seconds):
        time = np.arange(seconds * 16_000) / 16_000
        return np.sin(2 * np.pi * hertz * time) / 5 + np.random.default_rng(0).normal(0, 0.01, len(time))

    clip, silence = drone(220, 30), np.zeros(80_000)
    usual = values(clip)
    apart = np.abs(values(sample_audio(0, 9).at(16_000).samples) - usual).mean()
    assert apart > 0.1
    for gain in (0.01, 3):
        np.testing.assert_allclose(values(clip * gain), usual, atol=1e-3)
    for same in (drone(220, 1), drone(220, 7), drone(220, 200), np.concatenate([silence, clip, silence])):
        assert np.abs(values(same) - usual).mean() < apart / 5


def test_a_track_s_values_are_the_mean_of_its_patches(weights):
    rows = Concepts(patches=3).by_patch(audio := sample_audio(0, 12))
    assert rows.shape == (3, 100)
    np.testing.assert_allclose(Concepts(patches=3, hidden=True).extract(audio)[:100], rows.mean(0), atol=1e-5)


def test_a_pickle_names_the_weights_unless_dask_may_carry_it_away(weights, monkeypatch):
    key = (extractor := Concepts()).cache_key()
    size = len(weights.read_bytes())
    weights.unlink()
    monkeypatch.setitem(sys.modules, "distributed", sys)
    whole = pickle.dumps(extractor)
    monkeypatch.delitem(sys.modules, "distributed")
    light = pickle.dumps(extractor)
    assert len(light) < 1000 < size < len(whole)
    monkeypatch.setattr(in_memory, "_ready", {})
    assert pickle.loads(light).cache_key() == key
    shutil.rmtree(in_memory.store())
    monkeypatch.setattr(in_memory, "_ready", {})
    assert pickle.loads(whole).cache_key() == key


def test_a_kept_pickle_finds_its_weights_again_and_takes_no_others(weights, monkeypatch):
    monkeypatch.delitem(sys.modules, "distributed", raising=False)
    key = (extractor := Concepts()).cache_key()
    light = pickle.dumps(extractor)
    shutil.rmtree(in_memory.store())
    monkeypatch.setattr(in_memory, "_ready", {})
    first, second = pickle.loads(light), pickle.loads(light)
    assert first.cache_key() == key
    write_made_up_weights(weights, seed=1)
    assert "differ" in second.unavailable()


@pytest.fixture
def saved(genres, tmp_path):
    """A model, its file and its scores for two tracks. Its weights are nowhere else."""
    (private := tmp_path / "private-folder").mkdir()
    extractor = Concepts(weights=write_made_up_weights(private / "mine.npz", seed=7))
    model = ln.Pipeline(extractors=[extractor], classifier="linear").fit(genres, jobs=1)
    model.save(path := tmp_path / "model.liner")
    scores = [track.scores for track in model.tag(genres.paths[:2], jobs=1)]
    shutil.rmtree(private)
    shutil.rmtree(in_memory.store(), ignore_errors=True)
    return model, path, scores


def test_a_saved_model_tags_with_no_weights_around(saved, genres):
    model, path, scores = saved
    code = (
        "import sys, linernotes as ln; "
        "print([t.scores for t in ln.load(sys.argv[1]).tag(sys.argv[2:], jobs=1, cache=False)])"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, path, *genres.paths[:2]], capture_output=True, text=True
    )
    assert done.stdout.strip() == str(scores), done.stderr
    (trained,), (loaded,) = model.pipeline.extractors, ln.load(path).pipeline.extractors
    assert loaded.cache_key() == trained.cache_key() and loaded == trained and loaded.weights == "mine.npz"
    assert loaded.configure(only="vocals").unavailable() == ""
    with zipfile.ZipFile(path) as archive:
        assert b"Universitat Pompeu Fabra" in archive.read("components/extractors/0/LICENSE.txt")
        assert b"private-folder" not in archive.read("manifest.json")


def test_a_saved_model_tags_on_dask(saved, genres):
    distributed = pytest.importorskip("distributed")
    _, path, scores = saved
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        tagged = ln.load(path).tag(genres.paths[:2], scheduler=client, cache=False)
    assert [track.scores for track in tagged] == scores
    assert not in_memory.store().exists()


def test_a_model_with_damaged_weights_does_not_load(saved, tmp_path):
    with zipfile.ZipFile(saved[1]) as old, zipfile.ZipFile(tmp_path / "damaged.liner", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read("scaler.npz" if name.endswith("0/weights.npz") else name))
    with pytest.raises(ln.ModelFileError, match="weights for 'concepts'"):
        ln.load(tmp_path / "damaged.liner")
