import itertools
import warnings

import networkx as nx
import numpy as np
import pytest

import linernotes as ln
from linernotes.audio.synthetic import STYLES, render, write_wav
from linernotes.testing import check_extractor
from linernotes_plugins.extractors.note_network import NoteNetwork, measure_use, pitch, threshold_scores
from linernotes_plugins.extractors.note_network.measures import MEASURES, measures, transitions
from linernotes_plugins.librosa_support import load_librosa

RATE = 22050


def melody(midis, seconds=0.5):
    hertz = np.repeat(440 * 2 ** ((np.array(midis) - 69) / 12), int(seconds * RATE))
    return ln.Audio(0.5 * np.sin(2 * np.pi * np.cumsum(hertz) / RATE), RATE)


def by_networkx(graph):
    if not graph.number_of_edges():
        return np.zeros(10)
    degrees = [degree for _, degree in graph.degree]
    lengths = [d for _, row in nx.all_pairs_shortest_path_length(graph) for d in row.values() if d]
    with warnings.catch_warnings(action="ignore"):
        regular = len(set(degrees) - {0}) == 1
        assortativity = 0 if regular else nx.degree_assortativity_coefficient(graph)
    motifs = [
        sum(nx.is_connected(graph.subgraph(g)) for g in itertools.combinations(graph, k)) for k in (3, 4)
    ]
    betweenness = np.mean(list(nx.betweenness_centrality(graph).values()))
    return [
        assortativity, np.mean(degrees), max(degrees), min(degrees), betweenness, nx.transitivity(graph),
        np.mean(lengths), np.std(degrees), *motifs,
    ]  # fmt: skip


@pytest.mark.parametrize("seed", range(12))
def test_measures_of_random_graphs_are_those_of_networkx_at_every_threshold(seed):
    random = np.random.default_rng(seed)
    size = random.integers(4, 11)
    upper = np.triu(random.choice([1, 2, 4, 7], (size, size)) * (random.random((size, size)) < seed / 10), 1)
    weights = upper + upper.T
    expected = [by_networkx(nx.from_numpy_array(weights > t, edge_attr=None)) for t in range(9)]
    np.testing.assert_allclose(measures(weights, 8), expected, atol=1e-9)
    np.testing.assert_allclose(measures(weights, 2), expected[:3], atol=1e-9)


@pytest.mark.parametrize(
    "graph",
    [
        *(nx.empty_graph(size) for size in (0, 1, 5)),
        *(nx.path_graph(size) for size in (2, 3, 9)),
        *(nx.complete_graph(size) for size in (3, 4, 7)),
        nx.star_graph(6),
        nx.cycle_graph(4),
        nx.disjoint_union_all([nx.complete_graph(4), nx.path_graph(3), nx.empty_graph(2)]),
    ],
    ids=str,
)
def test_measures_of_degenerate_graphs_are_those_of_networkx(graph):
    weights = nx.to_numpy_array(graph, dtype=int)
    np.testing.assert_allclose(measures(weights, 1), [by_networkx(graph), np.zeros(10)], atol=1e-9)


def test_pitch_is_that_of_librosa():
    librosa = load_librosa()
    samples = np.concatenate([render(style, 0, 0, 2) for style in STYLES])
    theirs = librosa.yin(samples, fmin=65, fmax=2093, sr=RATE)
    assert np.isclose(pitch.fundamentals(samples, RATE), theirs, rtol=1e-3).mean() > 0.99


def test_words_are_read_at_each_step_and_a_repeat_adds_no_edge():
    notes = np.array([60.0, 60, 62, 60, 64, 62])
    assert transitions(notes)[1].tolist() == [[0, 2, 1], [2, 0, 1], [1, 1, 0]]
    words, weights = transitions(notes, word=2, step=2)
    assert words.tolist() == [[60, 60], [62, 60], [64, 62]]
    assert weights.tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert transitions(notes[:1], word=2)[1].shape == (0, 0)


@pytest.mark.parametrize(
    ("settings", "midis", "edges"),
    [
        ({}, [60, 61, 62, 61], {("C4", "D4"): 2}),
        ({"sharps": True}, [60, 61, 62, 61], {("C4", "C#4"): 1, ("C#4", "D4"): 2}),
        ({"quarter_tones": True}, [63, 63.5, 64, 63.5], {("D#4", "D#+4"): 1, ("D#+4", "E4"): 2}),
    ],
)
def test_the_graph_of_a_known_melody(settings, midis, edges):
    graph = NoteNetwork(**settings).graph(melody(midis))
    assert nx.get_edge_attributes(graph, "weight") == edges


def test_a_track_is_the_mean_of_its_segments_graphs():
    extractor, audio = NoteNetwork(thresholds=2), ln.Audio(render(STYLES[3], 0, 0, 6.5), RATE)
    graphs = [[extractor.graph(audio, segment=s, threshold=t) for t in range(3)] for s in range(2)]
    expected = np.mean([[by_networkx(graph) for graph in row] for row in graphs], axis=0)
    assert expected[0, 1] > 1
    np.testing.assert_allclose(extractor.extract(audio), expected.ravel(), atol=1e-9)
    assert [f.name for f in extractor.features()][11] == "mean_degree_t1"
    with pytest.raises(ln.LinernotesError, match="from 0 to 1"):
        extractor.graph(audio, segment=2)


def test_silence_is_no_note():
    tone = melody([69], 1).samples * np.hanning(RATE)
    assert "C7" not in NoteNetwork().graph(ln.Audio(np.pad(tone, RATE), RATE))
    assert not NoteNetwork().extract(ln.Audio(np.zeros(RATE), RATE)).any()


def test_the_picture_names_the_notes():
    figure = NoteNetwork().picture(melody([60, 62, 60]))
    assert {text.get_text() for text in figure.axes[0].texts} == {"C4", "D4"}
    assert not NoteNetwork().picture(ln.Audio(np.zeros(RATE), RATE)).axes[0].texts


@pytest.mark.parametrize("settings", [{}, {"word": 3, "step": 2, "quarter_tones": True}])
def test_contract(settings):
    check_extractor(NoteNetwork(**settings))


@pytest.fixture(scope="module")
def pipeline():
    return ln.Pipeline("note-network", classifier="linear", segment=2)


def test_threshold_scores_are_those_of_extracting_fewer_thresholds(collection, pipeline):
    # Which tracks count as versions of one another depends on the features, unless the groups are given.
    data = ln.Dataset.load(collection, target="genre", group="artist")
    study = threshold_scores(data, [2, 0], pipeline=pipeline, folds=3, jobs=1)
    direct = ln.evaluate(pipeline.replace(settings={"note-network.thresholds": 0}), data, folds=3, jobs=1)
    np.testing.assert_allclose(study.evaluations[0].scores, direct.scores, atol=1e-4)
    assert not np.allclose(study.evaluations[2].scores, direct.scores, atol=1e-3)
    assert direct.scores.shape == (len(data), 4)
    assert list(study.plot().figure().axes[0].lines[0].get_xdata()) == [0, 2]
    with pytest.raises(ln.LinernotesError, match="with the extractor note-network"):
        threshold_scores(data, pipeline=pipeline.replace(extractors=["librosa"]))


def test_the_forest_uses_the_measure_that_holds_the_label():
    names = [f"note_network.{name}_t{t}" for t in range(2) for name, *_ in MEASURES]
    x = np.random.default_rng(0).normal(size=(120, 20))
    labels = np.where(x[:, names.index("note_network.clustering_t1")] > 0, "a", "b")
    data = ln.Dataset.from_arrays(x, list(labels), columns=names)
    model = ln.Pipeline(extractors=[NoteNetwork(thresholds=1)], classifier="linear").fit(data, jobs=1)
    shares = measure_use(model, trees=50).shares
    assert next(iter(shares)) == "clustering"
    assert sum(shares.values()) == pytest.approx(1)
    [section] = NoteNetwork().sections(model)
    assert section.plots[0].figure().axes[0].get_yticklabels()[0].get_text() == "clustering"


def test_the_command_writes_a_graph_or_a_picture_and_no_other_file(command, tmp_path):
    write_wav(song := tmp_path / "song.wav", melody([60, 61, 60]).samples)
    assert command("note-graph", song, "-o", tmp_path / "g.graphml", "--sharps").status == 0
    assert nx.get_edge_attributes(nx.read_graphml(tmp_path / "g.graphml"), "weight") == {("C4", "C#4"): 2}
    assert command("note-graph", song, "-o", tmp_path / "g.png").status == 0
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
    refused = command("note-graph", song, "-o", song)
    assert refused.status == 2
    assert "must end in .png" in refused.err


def test_the_command_scores_each_threshold(command, collection, tmp_path):
    options = ("--target", "genre", "--classifier", "bayes", "--jobs", 1, "-o", tmp_path / "t.svg")
    done = command("note-thresholds", collection, "-t", 0, "-t", 1, *options)
    assert done.status == 0
    assert "| T1 | T0 |" in done.out
    assert "<svg" in (tmp_path / "t.svg").read_text()


@pytest.mark.parametrize("task", ["numeric", "multilabel"])
def test_measure_use_takes_numbers_and_unknown_labels(task):
    names = [f"note_network.{each.name}" for each in NoteNetwork(thresholds=0).features()]
    x = np.random.default_rng(0).normal(size=(120, len(names)))
    x[:, np.arange(len(names)) != 3] = 0
    y = np.column_stack([x[:, 3], -x[:, 3]]) if task == "numeric" else 1.0 * (x[:, [3, 3]] > [0, 0.5])
    y[::7, 0] = np.nan
    model = ln.Pipeline(classifier="linear").fit(
        ln.Dataset.from_arrays(x, y, columns=names, task=task), jobs=1
    )
    assert measure_use(model, trees=5).shares[names[3].removeprefix("note_network.").removesuffix("_t0")] == 1
