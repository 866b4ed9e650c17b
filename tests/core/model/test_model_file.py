import io
import json
import pickle
import zipfile

import attrs
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import linernotes as ln
from linernotes.base import limits
from made_up import table


def altered(source, target, changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            new.writestr(name, content)
    return target


def manifest(path):
    return json.loads(zipfile.ZipFile(path).read("manifest.json"))


@settings(max_examples=25, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(
    tags=st.lists(st.text(min_size=1, max_size=6), min_size=3, max_size=3, unique=True),
    columns=st.lists(st.text(min_size=1, max_size=6), min_size=4, max_size=4, unique=True),
    odd=st.sampled_from([0, np.nan, np.inf, 1e300]),
    classifier=st.sampled_from(["auto", "linear", "svm", "xgboost", "lightgbm", "random-forest"]),
    multilabel=st.booleans(),
)
def test_a_model_survives_saving_whole(tmp_path_factory, tags, columns, odd, classifier, multilabel):
    data = attrs.evolve(table(45, 4, multilabel=multilabel), tags=tuple(tags), columns=tuple(columns))
    data.x[::7, 3] = odd
    model, path = (
        ln.Pipeline(classifier=classifier).fit(data, jobs=1),
        tmp_path_factory.mktemp("m") / "m.liner",
    )
    model.save(path)
    loaded, some = ln.load(path), data.take(range(8))
    assert loaded.tag(some) == model.tag(some)
    for after, before in zip(loaded.tag(some, explain=True), model.tag(some, explain=True)):
        assert after.nearest == before.nearest
        assert {tag: [(r.text, r.contribution) for r in each] for tag, each in after.reasons.items()} == {
            tag: [(r.text, pytest.approx(r.contribution)) for r in each]
            for tag, each in before.reasons.items()
        }
    assert (loaded.tags, loaded.features, loaded.thresholds) == (model.tags, model.features, model.thresholds)


def test_a_newer_format_is_refused(model_file, tmp_path):
    newer = json.dumps(manifest(model_file) | {"format_version": 99})
    with pytest.raises(ln.ModelFileError, match=r"newer format version 99.*Upgrade"):
        ln.load(altered(model_file, tmp_path / "m", {"manifest.json": newer}))


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_file_cut_short_is_refused(model_file, tmp_path, kept):
    content = model_file.read_bytes()
    (tmp_path / "m").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ln.ModelFileError, match="damaged"):
        ln.load(tmp_path / "m")


@pytest.mark.parametrize("name", ["../outside", "{folder}/outside", "a/../../outside", "..\\outside"])
def test_an_entry_cannot_leave_its_folder(model_file, tmp_path, name):
    with pytest.raises(ln.ModelFileError, match="may not have"):
        ln.load(altered(model_file, tmp_path / "m", {name.format(folder=tmp_path): "x"}))
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize("inner", [False, True])
def test_a_file_that_unpacks_past_the_limit_is_refused(model_file, tmp_path, monkeypatch, inner):
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", 5_000_000)
    np.savez_compressed(packed := io.BytesIO(), zeros=np.zeros(1_000_000))
    changes = {"scaler.npz": packed.getvalue()} if inner else {"zeros": bytes(8_000_000)}
    with pytest.raises(ln.ModelFileError, match="more than the limit"):
        ln.load(altered(model_file, tmp_path / "m", changes))


def test_a_pickle_in_the_file_is_never_run(model_file, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.savez(packed := io.BytesIO(), fill=np.array([Marker()], object))
    for content in (packed.getvalue(), pickle.dumps(Marker())):
        with pytest.raises(ln.ModelFileError):
            ln.load(altered(model_file, tmp_path / "m", {"scaler.npz": content}))
    assert not (tmp_path / "ran").exists()


def test_components_are_found_by_name_and_never_imported(model_file, tmp_path):
    described = manifest(model_file)
    described["pipeline"]["stages"]["classifier"][0]["name"] = "os.system"
    with pytest.raises(ln.ModelFileError, match=r"Unknown classifier 'os\.system'"):
        ln.load(altered(model_file, tmp_path / "m", {"manifest.json": json.dumps(described)}))


def test_a_scripts_extractor_must_be_passed_in_at_its_version(genres, tmp_path):
    def peak(version):
        return ln.extractor(name="peak", features={"peak": "Peak"}, version=version)(
            lambda a: [a.samples.std()]
        )

    model = ln.Pipeline(extractors=[peak("1")], classifier="linear").fit(genres)
    model.save(tmp_path / "m")
    assert ln.load(tmp_path / "m", components=[peak("1")]).tag(genres) == model.tag(genres)
    with pytest.raises(ln.ModelFileError, match=r"components=\["):
        ln.load(tmp_path / "m")
    with pytest.raises(ln.ModelFileError, match="version 1 of the extractor 'peak', and this is version 2"):
        ln.load(tmp_path / "m", components=[peak("2")])


def arrays(**values):
    np.savez(buffer := io.BytesIO(), **values)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: {"manifest.json": json.dumps(m | {"task": "ranking"})}, "unknown task 'ranking'"),
        (lambda m: {"manifest.json": json.dumps(m | {"tags": ["a", "a", "b", "c"]})}, "repeated"),
        (
            lambda m: {
                "scaler.npz": arrays(**dict.fromkeys(("fill", "centre", "factor"), [np.nan] * m["inputs"]))
            },
            "not finite",
        ),
        (lambda m: {"training.npz": arrays(x=np.zeros(2**24))}, "times its size"),
        (lambda m: {"analysis.json": "[" + "[]," * 5_000_000 + "[]]"}, "JSON is over the limit"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(model_file, tmp_path, change, cause):
    with pytest.raises(ln.ModelFileError, match=cause):
        ln.load(altered(model_file, tmp_path / "m", change(manifest(model_file))))
