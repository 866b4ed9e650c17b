import json
import shutil
import subprocess
import sys

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_extractor
from linernotes_plugins.extractors.inner_model import column_names
from linernotes_plugins.extractors.tagger import Tagger


def pipeline(*extractors):
    return ln.Pipeline("plain", extractors=extractors, classifier="linear")


@pytest.fixture(scope="module")
def parts(collection):
    """The tracks of each style's first artist, and the others."""
    data = ln.Dataset.load(collection, target="genre")
    first = np.array([group.endswith("1") for group in data.groups])
    return data.take(np.flatnonzero(first)), data.take(np.flatnonzero(~first))


@pytest.fixture(scope="module")
def inner(parts, tmp_path_factory):
    path = tmp_path_factory.mktemp("inner") / "styles.liner"
    pipeline("timbre", "harmony").fit(parts[0], jobs=1).save(path)
    return path


def test_contract(inner):
    check_extractor(Tagger(model=inner))


def test_the_features_are_the_inner_scores(inner, parts):
    path = parts[1].paths[0]
    row = ln.extract([path], [Tagger(model=inner)], jobs=1).iloc[0, 1:].to_dict()
    scores = ln.load(inner).tag([path], jobs=1)[0].scores
    assert row == pytest.approx({f"tagger.{tag}": score for tag, score in scores.items()}, abs=1e-6)


def test_evaluation_refuses_the_inner_tracks_and_their_groups(inner, parts):
    known, new = parts
    outer = pipeline(Tagger(model=inner))
    renamed = attrs.evolve(known, groups=tuple(map(str, range(len(known)))))
    same_artist = attrs.evolve(new, groups=(known.groups[0], *new.groups[1:]))
    for data, count in ((renamed, len(known)), (same_artist, 1)):
        with pytest.raises(ln.LinernotesError, match=f"'tagger' was trained on {count} of the test tracks"):
            ln.evaluate(outer, data, folds=2, jobs=1)
    assert ln.evaluate(outer, new, folds=2, jobs=1).metrics["roc_auc"] > 0.6


def test_the_outer_model_is_whole_in_a_new_process(inner, parts, tmp_path):
    copy = shutil.copy(inner, tmp_path / "inner.liner")
    model = pipeline(Tagger(model=copy)).fit(parts[1], jobs=1)
    copy.unlink()
    model.save(tmp_path / "outer.liner")
    song = parts[0].paths[0]
    command = [sys.executable, "-c", "from linernotes.cli import main; main()", "tag", "--json", "--no-cache"]
    done = subprocess.run([*command, tmp_path / "outer.liner", song], capture_output=True, check=True)
    assert json.loads(done.stdout)["scores"] == pytest.approx(model.tag([song], jobs=1)[0].scores, abs=1e-3)
    assert Tagger(model=tmp_path / "outer.liner").seen().groups == {*parts[0].groups, *parts[1].groups}


def test_the_cache_follows_the_model_file_and_its_lab_files(inner, parts, tmp_path):
    song, path = shutil.copy(parts[1].paths[0], tmp_path / "a.wav"), shutil.copy(inner, tmp_path / "m.liner")

    def scores(tagger):
        return tuple(ln.extract([song], [tagger], jobs=1).iloc[0, 1:])

    first = Tagger(model=path)
    before = scores(first)
    pipeline("timbre").fit(parts[0], jobs=1).save(path)
    assert scores(Tagger(model=path)) != before == scores(first)
    assert Tagger(model=path) != first
    song.with_suffix(".lab").write_text("0 1 C\n1 2 F\n2 3 C\n3 4 F\n")
    assert scores(first) != before


def test_an_inner_model_with_a_component_of_ones_own(parts, tmp_path):
    @ln.extractor(name="level", features={"rms": "Level"})
    def level(audio):
        return {"rms": audio.samples.std()}

    pipeline(level).fit(parts[0], jobs=1).save(tmp_path / "inner.liner")
    model = pipeline(Tagger.of(tmp_path / "inner.liner", [level])).fit(parts[1], jobs=1)
    model.save(tmp_path / "outer.liner")
    again = ln.load(tmp_path / "outer.liner", components=[level])
    song = parts[0].paths[:1]
    assert again.tag(song, jobs=1, cache=False)[0].scores == model.tag(song, jobs=1)[0].scores


def test_models_that_cannot_serve(tmp_path):
    table = ln.Dataset.from_arrays(np.arange(8)[:, None], list("aaaabbbb"))
    pipeline().fit(table, jobs=1).save(tmp_path / "table.liner")
    for path, message in (
        ("", r"--set tagger\.model=FILE"),
        (tmp_path / "absent.liner", "no such file"),
        (tmp_path / "table.liner", "cannot listen to audio"),
    ):
        with pytest.raises(ln.LinernotesError, match=message):
            Tagger(model=path).features()


def test_any_tags_make_distinct_columns():
    assert column_names(["R&B", "r b", "!!!", "Türkü"]) == ["r_b", "r_b_2", "output_3", "türkü"]


def test_a_numeric_model_gives_its_values_in_their_own_units(collection, tmp_path):
    paths = ln.Dataset.load(collection, target="genre").paths
    features = ln.FeatureSet.extract(paths, ["rhythm"], jobs=1)
    rated = features.labelled([100.5 + k for k in range(len(paths))])
    inner = ln.Pipeline(extractors=["rhythm"], classifier="linear").fit(rated, jobs=1)
    inner.save(tmp_path / "inner.liner")
    tagger = Tagger(model=tmp_path / "inner.liner")
    expected = [each.values[inner.tags[0]] for each in inner.tag(paths[:2], jobs=1)]
    assert ln.extract(paths[:2], [tagger], jobs=1).iloc[:, 1].tolist() == pytest.approx(expected, rel=1e-3)
    assert min(expected) > 90 and tagger.features()[0].description.startswith("The value of")
