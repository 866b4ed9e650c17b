import json
import shutil

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.cli import main
from linernotes.testing import check_extractor, sample_audio
from linernotes_plugins.extractors.perceptual import Perceptual, PerceptualRefit, Rater, training
from linernotes_plugins.extractors.perceptual.rater import clips
from linernotes_plugins.extractors.perceptual.ratings import load_ratings

pytest.importorskip("torch")

TINY = {"networks": 2, "width": 2, "epochs": 2}


def pipeline(extractor):
    return ln.Pipeline("plain", extractors=[extractor], classifier="linear")


def write_ratings(path, data, drums=None):
    """`drums` is 10 for the styles that have a snare and 1 for the others. `mood` has gaps."""
    if drums is None:
        drums = [10 if group.split()[1] in ("dance", "rock") else 1 for group in data.groups]
    rows = (
        f"{p},{g},{d},{k if k % 3 else ''}" for k, (p, g, d) in enumerate(zip(data.paths, data.groups, drums))
    )
    path.write_text("\n".join(["path,artist,Drums,mood", *rows]))
    return path


def command(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["train-perceptual", *map(str, arguments), "--jobs=1"])
    return ended.value.code


@pytest.fixture(scope="module")
def data(collection):
    return ln.Dataset.load(collection, target="genre")


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    """A model of each style's first two artists, and the tracks of the third."""
    folder, third = tmp_path_factory.mktemp("perceptual"), np.array([g.endswith("3") for g in data.groups])
    ratings = write_ratings(folder / "ratings.csv", data.take(np.flatnonzero(~third)))
    trainer = PerceptualRefit(ratings=ratings, networks=2, width=4, epochs=40, learning_rate=0.01)
    trainer.train(jobs=1).write(folder / "model.safetensors")
    return folder / "model.safetensors", data.take(np.flatnonzero(third))


def test_contracts(trained, monkeypatch):
    check_extractor(Perceptual(model=trained[0]))
    # The check's tracks have no files.
    paths, y = tuple(f"/made-up/{k}.wav" for k in range(12)), np.arange(12.0)[:, None] % 2
    ratings = ln.Dataset(names=paths, paths=paths, y=y, tags=("warmth",), task=ln.NUMERIC)
    monkeypatch.setattr(training, "load_ratings", lambda *_: ratings)
    check_extractor(PerceptualRefit(ratings="r.csv", **TINY))


@pytest.mark.parametrize("title", ["", ",title"])
def test_every_column_of_numbers_is_a_rating_but_the_group(data, tmp_path, title):
    rows = [
        f"{path},{k // 2},{k},{k / 2 if k else ''},{',Song' * bool(title)}"
        for k, path in enumerate(data.paths[:4])
    ]
    (tmp_path / "r.csv").write_text("\n".join([f"path,Session,drums,mood,empty{title}", *rows]))
    found = load_ratings(str(tmp_path / "r.csv"), (), "", group="session")
    assert (found.tags, found.groups) == (("drums", "mood"), ("0", "0", "1", "1"))
    np.testing.assert_array_equal(found.y, [[0, np.nan], [1, 0.5], [2, 1], [3, 1.5]])


def test_a_refit_serves_a_numeric_target(data, tmp_path):
    ratings = write_ratings(tmp_path / "r.csv", data)
    drums = ln.Dataset.load(ratings, target="Drums", task="numeric")
    model = pipeline(PerceptualRefit(ratings=ratings, **TINY)).fit(drums, jobs=1)
    scores = model.analysis["perceptual-refit"]["scores"]
    assert {name: score["rated"] for name, score in scores.items()} == {"Drums": 24, "mood": 16}
    assert list(model.tag(data.paths[:1], jobs=1)[0].values) == ["Drums"]


def test_it_predicts_ratings_of_new_artists_in_their_own_units(trained):
    path, new = trained
    found = ln.extract(new.paths, [Perceptual(model=path)], jobs=1)
    assert list(found.columns) == ["path", "perceptual.drums", "perceptual.mood"]
    high = np.array([group.split()[1] in ("dance", "rock") for group in new.groups])
    assert found["perceptual.drums"][high].mean() > 6.5
    assert found["perceptual.drums"][~high].mean() < 4.5


@pytest.mark.parametrize(("seconds", "count"), [(1, 1), (30, 2), (100, 4)])
def test_clips_last_15_seconds_at_any_level(seconds, count):
    samples = np.resize(sample_audio().samples, seconds * 22050)
    loud, soft = (clips(ln.Audio(gain * samples, 22050))["clips"] for gain in (1, 0.01))
    assert loud.shape == (count, 40, 322)
    assert np.allclose(loud, soft, atol=0.3)


def test_silence_is_an_error_of_that_file():
    with pytest.raises(ln.AudioError, match="silent"):
        clips(ln.Audio(np.zeros(22050), 22050))


def test_evaluation_refuses_rated_tracks_and_their_groups(trained, data):
    path, new = trained
    outer = pipeline(Perceptual(model=path))
    renamed = attrs.evolve(data, groups=tuple(map(str, range(len(data)))))
    same_artist = attrs.evolve(new, groups=(data.groups[0], *new.groups[1:]))
    for tested, count in ((renamed, 16), (same_artist, 1)):
        with pytest.raises(
            ln.LinernotesError, match=f"'perceptual' was trained on {count} of the test tracks"
        ):
            ln.evaluate(outer, tested, folds=2, jobs=1)


@pytest.mark.parametrize("refit", [False, True])
def test_a_saved_model_needs_no_other_file(trained, tmp_path, refit):
    path, new = trained
    source = write_ratings(tmp_path / "r.csv", new) if refit else shutil.copy(path, tmp_path / "copy")
    model = pipeline(PerceptualRefit(ratings=source, **TINY) if refit else Perceptual(model=source)).fit(
        new, jobs=1
    )
    model.save(tmp_path / "outer.liner")
    source.unlink()
    again = ln.load(tmp_path / "outer.liner").tag(new.paths[:1], jobs=1, cache=False)
    assert again[0].scores == pytest.approx(model.tag(new.paths[:1], jobs=1)[0].scores)


def test_a_refit_learns_from_training_rows_alone_and_gives_them_held_out_columns(data, tmp_path):
    items = ln.FeatureSet.extract(data.paths[:12], [PerceptualRefit(ratings="any")], jobs=1).items[0]
    rows = np.arange(12)
    train = ln.Prepared(
        items=items,
        paths=data.paths[:12],
        y=data.y[:12],
        tags=data.tags,
        task=data.task,
        tracks=rows,
        groups=rows // 2,
    )

    def columns(drums):
        refit = PerceptualRefit(ratings=write_ratings(tmp_path / "r.csv", data, drums), **TINY)
        return refit.fit_encode(train, ln.Context())[1][:, 0]

    usual = columns([*range(12), *[0] * 12])
    assert np.array_equal(columns([*range(12), *[99] * 12]), usual)
    # Swapping one artist's two ratings moves the other network's rows, never that artist's own.
    moved = columns([1, 0, *range(2, 12), *[0] * 12]) != usual
    assert moved.sum() == 6 and not moved[:2].any()


def test_the_command_goes_on_past_a_bad_file(data, tmp_path, capsys):
    ratings = write_ratings(tmp_path / "r.csv", data)
    ratings.write_text(ratings.read_text() + "\nabsent.wav,nobody,1,1")
    tiny = [f"--{name}={value}" for name, value in TINY.items()]
    assert command(ratings, "-o", tmp_path / "model", "--columns", "Drums", "--json", *tiny) == 1
    found = json.loads(capsys.readouterr().out)
    assert (list(found["scores"]), list(found["failures"])) == (["Drums"], ["absent.wav"])
    assert Rater.read(tmp_path / "model").seen.groups == set(data.groups)


def test_the_command_refuses_what_cannot_work(data, tmp_path, capsys):
    ratings = write_ratings(tmp_path / "r.csv", data.take([0, 1]))
    for arguments, message in (
        (["-o", ratings], "would be lost"),
        (["-o", tmp_path / "m", "--epochs=0"], "epochs"),
        (["-o", tmp_path / "m"], "too few to train"),
    ):
        assert command(ratings, *arguments) == 2
        assert message in " ".join(capsys.readouterr().err.split())


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr(PerceptualRefit, "requires", ("no_such_module",))
    with pytest.raises(ln.LinernotesError, match=r"pip install 'linernotes\[torch\]'"):
        PerceptualRefit(ratings="r.csv").train()


def test_damaged_models_are_refused(trained, tmp_path):
    (tmp_path / "cut").write_bytes(trained[0].read_bytes()[:-100])
    rater = Rater.read(trained[0])
    attrs.evolve(rater, columns=("one",)).write(tmp_path / "columns")
    wide = {**rater.networks[0], "blocks.0.weight": np.zeros((10**5, 0, 3, 3), np.float32)}
    attrs.evolve(rater, networks=(wide,)).write(tmp_path / "wide")
    for name in ("cut", "columns", "wide"):
        with pytest.raises(ln.ModelFileError, match="damaged"):
            Rater.read(tmp_path / name)
