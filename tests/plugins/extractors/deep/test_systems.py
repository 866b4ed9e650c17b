"""From files to a saved model."""

import shutil

import attrs
import numpy as np
import pandas as pd
import pytest

import linernotes as ln
from linernotes_plugins.extractors.deep import state_sequences
from linernotes_plugins.extractors.deep.fusion import Fusion


@pytest.fixture
def tiny(image_folder, speech_folder):
    weights = {"weights": str(image_folder), "wav2vec_weights": str(speech_folder)}
    return weights | {"epochs": 3, "vae_epochs": 1, "folds": 2, "encoder_layers": 1, "learning_rate": 1e-3}


def test_nothing_learned_changes_when_the_test_rows_do(tiny, collection, tmp_path, monkeypatch):
    learned, fit_encode = [], Fusion.fit_encode

    def recording(self, train, context):
        encoder, columns = fit_encode(self, train, context)
        encoder.save(folder := ln.subfolder(tmp_path, len(learned)))
        arrays = [array.tobytes() for array in ln.load_arrays(folder, "states").values()]
        networks = [(folder / f"{name}.safetensors").read_bytes() for name in ("network", "vae")]
        learned.append((*networks, arrays, columns.tobytes()))
        return encoder, columns

    monkeypatch.setattr(Fusion, "fit_encode", recording)
    folder = shutil.copytree(collection.parent, tmp_path / "music")
    table = pd.read_csv(collection)
    table["split"] = np.where(table["artist"].str.endswith("3"), "test", "train")
    for part in ("", "test", "train"):
        changed = table.copy()
        if part:
            chosen = np.flatnonzero(table["split"] == part)[::2][:4]
            changed.loc[chosen, "path"] = [f"new/new-{k}.wav" for k in (2, 3, 4, 1)]
            changed.loc[chosen, "genre"] = changed["genre"][chosen].to_numpy()[::-1]
        changed.to_csv(folder / "split.csv", index=False)
        data = ln.Dataset.load(folder / "split.csv", target="genre")
        ln.evaluate(ln.Pipeline("fusion", extractors=[Fusion(**tiny)]), data, jobs=1)
    original, other_test, other_training = learned
    assert original == other_test
    assert all(before != after for before, after in zip(original, other_training))


def test_the_network_tags_by_itself_and_explains_by_family(tiny, collection, tmp_path):
    pipeline = ln.Pipeline("fusion", extractors=[Fusion(**tiny | {"epochs": 12})])
    model = pipeline.fit(ln.Dataset.load(collection, target="genre"), jobs=1)
    model.save(tmp_path / "m.liner")
    loaded, new = ln.load(tmp_path / "m.liner"), collection.parent / "new"
    results = loaded.tag(new, explain=True, jobs=1)
    assert [r.scores for r in results] == [pytest.approx(r.scores) for r in model.tag(new, jobs=1)]
    assert sum(r.tags == [tag] for r, tag in zip(results, ("dance", "ambient", "rock", "folk"))) >= 3
    reasons = {reason.feature for result in results for reason in result.reasons[result.tags[0]]}
    assert reasons and reasons <= {feature.family for feature in model.features}
    assert state_sequences(loaded, new, jobs=1)["states.chunk_0"].notna().all()
    [section] = loaded.pipeline.extractors[0].sections(loaded)
    assert [len(plot.figure().axes[0].lines) for plot in section.plots] == [3, 1, 1]


def test_a_weighter_checks_itself_against_the_network(tiny, collection):
    settings = {f"fusion.{key}": value for key, value in tiny.items()}
    settings |= {"shap-bounded.trees": 3, "shap-bounded.alphas": [0.5], "shap-bounded.taus": [0]}
    pipeline = ln.Pipeline("mobilenet-xlnet", optimizer=None, classifier="linear", settings=settings)
    pipeline = pipeline.replace(weighter=attrs.evolve(pipeline.weighter, resamples=0))
    model = pipeline.fit(ln.Dataset.load(collection, target="genre"), jobs=1)
    assert len(model.weights) == 896 and model.weights.min() == 0.5
    assert "the extractor's own network" in str(model.analysis["shap-bounded"])
