import subprocess
import sys

import attrs
import numpy as np
import pandas as pd
import pytest

import linernotes as ln
from linernotes.cli import main
from linernotes.testing import check_extractor
from linernotes.testing.samples import sample_audio
from linernotes_plugins.extractors.deep.chunks import Chunks
from linernotes_plugins.extractors.deep.handcrafted import Handcrafted
from linernotes_plugins.extractors.deep.states import AcousticStates, statistics
from linernotes_plugins.extractors.deep.vocabulary import Vocabulary, fit_vocabulary

RATE = 22_050


def test_contracts():
    check_extractor(Handcrafted())
    check_extractor(AcousticStates())


def test_handcrafted_hears_the_tempo_and_the_attacks():
    time = np.arange(12 * RATE) / RATE
    clicks = np.random.default_rng(0).normal(size=len(time)) * (np.exp(-30 * (time % 0.6)) + 0.01)
    names = [feature.name for feature in Handcrafted().features()]
    values = dict(zip(names, Handcrafted().extract(ln.Audio(clicks / 5, RATE))))
    assert values["tempo"] == pytest.approx(100, abs=2)
    assert values["attack_rate"] == pytest.approx(1 / 0.6, abs=0.15)
    assert values["pulse_strength"] > 0.7


def test_chunks_come_from_the_middle_in_order():
    pitches = np.repeat([110, 220, 440, 1760, 880], 3 * RATE)
    tones = ln.Audio(np.sin(2 * np.pi * np.cumsum(pitches) / RATE), RATE)
    item = Chunks(seconds=9).prepare(tones)
    assert item["vectors"].shape == (3, 131) and item["cepstra"].shape == (3, 200)
    chroma_of_a, centroid, crossings = item["vectors"][:, [69, 110, 115]].T
    assert chroma_of_a.min() > 0.9
    assert centroid == pytest.approx([220, 440, 1760], rel=0.2)
    assert crossings * RATE / 2 == pytest.approx([220, 440, 1760], rel=0.15)
    assert len(Chunks(seconds=60).prepare(sample_audio(0, 1.0))["vectors"]) == 1


def test_bic_finds_the_states_that_made_the_chunks(tmp_path):
    random = np.random.default_rng(0)
    centres, truth = random.normal(size=(5, 131)), random.integers(5, size=(40, 10))
    centres[:, 110] = [-9, 0, 0, 0, 9]
    tracks = centres[truth] + 0.3 * random.normal(size=(40, 10, 131))
    vocabulary, analysis = fit_vocabulary(list(tracks), (2, 5, 12), 0.95, seed=0)
    assert len(vocabulary) == 5 and 0.95 <= analysis["variance"] < 0.96
    found = np.array([vocabulary.sequence(track) for track in tracks])
    assert len(set(zip(truth.flat, found.flat))) == len(set(found.flat)) == 5
    assert "bright" in vocabulary.describe(found[truth == 4][0])
    ln.save_arrays(tmp_path, "states", **attrs.asdict(vocabulary) | {"shares": np.ones(9)})
    with pytest.raises(ln.ModelFileError):
        Vocabulary.load(tmp_path)


def test_statistics():
    assert statistics(np.array([0, 0, 2, 0]), 3) == pytest.approx(
        [0.5, 0.811, 2 / 3, 0.5, 0.5, 0.75, 0, 0.25], abs=1e-3
    )
    assert statistics(np.array([1]), 2) == [1, 0, 0, 1, 0, 0, 1]


def test_states_train_without_torch_and_are_exported(collection, tmp_path):
    script = (
        "import sys, linernotes as ln\n"
        "pipeline = ln.Pipeline({'extractors': ['acoustic-states'], 'classifier': 'linear'})\n"
        "pipeline.fit(ln.Dataset.load(sys.argv[1], target='genre'), jobs=1).save(sys.argv[2])\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, collection, tmp_path / "m.liner"], check=True)
    with pytest.raises(SystemExit) as ended:
        main(["states", str(tmp_path / "m.liner"), str(collection), "-o", str(tmp_path / "s.csv"), "-j1"])
    table = pd.read_csv(tmp_path / "s.csv")
    assert ended.value.code == 0 and len(table) == 24 and table["states.chunk_1"].isna().all()
    shares = table.filter(like="states.state_").to_numpy()
    assert table["states.chunk_0"].nunique() > 1
    assert shares.argmax(axis=1).tolist() == table["states.chunk_0"].tolist()


@pytest.mark.parametrize("extractor", ["acoustic-states", {"name": "mfcc-vae", "latent": 2, "epochs": 1}])
def test_extractors_that_use_no_labels_give_the_same_columns_for_a_numeric_target(extractor, collection):
    pytest.importorskip("torch")
    features = ln.FeatureSet.extract(
        ln.Dataset.load(collection, target="genre").paths[:8], [extractor], jobs=1
    )
    pipeline = ln.Pipeline(extractors=[extractor], classifier="linear")
    tags, values = (pipeline.fit(features.labelled(y * 4), jobs=1) for y in (["a", "b"], [0.5, 1.5]))
    assert values.task.numeric and np.array_equal(tags.memory.x, values.memory.x)
