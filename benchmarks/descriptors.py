"""The papers' descriptors: CPU time and values beside their peers, and accuracy."""

import warnings
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

import linernotes as ln
from common import cpu_seconds, emotify, emotify_files, parser, print_table
from linernotes_plugins.extractors.essentia import DESCRIPTORS, Essentia
from linernotes_plugins.extractors.essentia.frames import algorithms
from linernotes_plugins.extractors.librosa import Librosa
from linernotes_plugins.extractors.note_network import NoteNetwork, measure_use, threshold_scores

THRESHOLDS = 30
SETS = ("essentia", "librosa", "note-network", "harmony")


def race(label, peer, ours, items):
    """Print the CPU times for an item, and return the peer's values and ours."""
    seconds, values = np.zeros(2), ([], [])
    # Taking turns spreads any other load on the machine over both.
    for start in range(0, len(items), 20):
        for side, function in enumerate((peer, ours)):
            mean, results = cpu_seconds(function, items[start : start + 20])
            seconds[side] += mean * len(results) / len(items)
            values[side].extend(results)
    row = (label, len(items), *(round(1000 * s) for s in seconds), f"1/{seconds[0] / seconds[1]:.1f}")
    print_table(("Peer", "Tracks", "Peer, ms", "Ours, ms", "Ratio"), [row])
    return np.array(values[0], float), np.array(values[1], float)


def from_file(extractor):
    return lambda path: extractor.prepare(ln.Audio.load(path))["values"]


def relative(theirs, ours):
    return np.abs(ours - theirs) / np.maximum(np.abs(theirs), 1e-30)


def music_extractor(path):
    results = algorithms().MusicExtractor()(str(path))[0]
    return [results[key] for key in DESCRIPTORS]


def essentia(options):
    from scipy.stats import spearmanr

    files = emotify_files(options.data, options.tracks)
    theirs, ours = race("MusicExtractor", music_extractor, from_file(Essentia()), files)
    print_table(
        ("Descriptor", "Rank correlation", "Median difference"),
        (
            (
                f.name,
                f"{spearmanr(a, b)[0]:.4f}" if np.ptp(a) else "constant",
                f"{np.median(relative(a, b)):.2%}",
            )
            for f, a, b in zip(DESCRIPTORS.values(), theirs.T, ours.T)
        ),
    )


def librosa(options):
    from librosa import load

    from recipe import recipe

    files, extractor = emotify_files(options.data, options.tracks), Librosa()
    theirs, ours = race("the librosa recipe", recipe, from_file(extractor), files)
    same = np.array([extractor.extract(ln.Audio(*load(path))) for path in files])
    rows = []
    for label, values in (("each side's decoder", ours), ("librosa's decoder", same)):
        gaps = np.abs(values - theirs) / np.maximum(np.abs(theirs).mean(axis=0), 1e-9)
        worst = extractor.features()[gaps.max(axis=0).argmax()].name
        rows.append((label, f"{np.median(gaps):.1e}", f"{gaps.max():.1e}", worst))
    print_table(("Samples from", "Median difference", "Largest", "In"), rows)


def tried_sets(graph):
    """The numbers of connected sets of 3 and 4 nodes, as networkx gives them: by trying every set."""
    import networkx as nx

    linked = [node for node, degree in graph.degree if degree]
    return [sum(nx.is_connected(graph.subgraph(s)) for s in combinations(linked, k)) for k in (3, 4)]


def grown_sets(graph):
    """The same numbers, much sooner, by growing each edge a neighbour at a time."""
    sets = {frozenset(edge) for edge in graph.edges}
    neighbours = {node: set(graph[node]) for node in graph}
    for _ in range(2):
        sets = {group | {new} for group in sets for node in group for new in neighbours[node] - group}
        yield len(sets)


def graph_measures(graph, motifs):
    import networkx as nx

    degrees = [degree for _, degree in graph.degree]
    lengths = [d for _, row in nx.all_pairs_shortest_path_length(graph) for d in row.values() if d]
    regular = len(set(degrees) - {0}) == 1
    return [
        0 if regular else nx.degree_assortativity_coefficient(graph),
        np.mean(degrees), max(degrees), min(degrees),
        np.mean(list(nx.betweenness_centrality(graph).values())), nx.transitivity(graph),
        np.mean(lengths), np.std(degrees), *motifs(graph),
    ]  # fmt: skip


def direct_network(y, rate, motifs):
    """The method written with librosa.yin and networkx. It stops at the threshold that leaves no edge."""
    import librosa
    import networkx as nx

    segments = y[: len(y) // (3 * rate) * 3 * rate].reshape(-1, 3 * rate)
    result = np.zeros((len(segments), THRESHOLDS + 1, 10))
    for rows, segment in zip(result, segments):
        names = librosa.hz_to_note(librosa.yin(segment, fmin=65, fmax=2093, sr=rate), unicode=False)
        notes = [name.replace("#", "") for name in names]
        graph = nx.empty_graph(notes)
        for one, other in pairwise(notes):
            if one != other:
                graph.add_edge(one, other, count=graph.get_edge_data(one, other, {"count": 0})["count"] + 1)
        for threshold in range(THRESHOLDS + 1):
            graph.remove_edges_from(
                [(a, b) for a, b, count in graph.edges(data="count") if count <= threshold]
            )
            if not graph.number_of_edges():
                break
            rows[threshold] = graph_measures(graph, motifs)
    return result.mean(axis=0).ravel()


def note_network(options):
    from librosa import load

    files, extractor = emotify_files(options.data, options.tracks), NoteNetwork(thresholds=THRESHOLDS)
    ours = from_file(extractor)
    race("networkx alone", lambda path: direct_network(*load(path), tried_sets), ours, files[::5])
    values = race("quick motifs", lambda path: direct_network(*load(path), grown_sets), ours, files)
    race(
        "quick motifs, decoding left out",
        lambda decoded: direct_network(*decoded, grown_sets),
        lambda decoded: extractor.extract(ln.Audio(*decoded)),
        [load(path) for path in files],
    )
    equal = np.isclose(*values, 1e-4, 1e-6).all(axis=1)
    print(f"\nEvery value is the peer's for {equal.sum()} of {len(files)} tracks.")


def compare(pipelines, options, targets=("genre", "moods")):
    for target in targets:
        comparison = ln.compare(pipelines, emotify(options.data, target), jobs=options.jobs)
        print(f"\n{comparison.to_markdown()}", flush=True)


def beside_defaults(extractors):
    """Each one alone and added to the default extractors, with a classifier chosen before any score."""
    defaults = ln.Pipeline().extractors
    sets = {"defaults": defaults} | {name: [each] for name, each in extractors.items()}
    sets |= {f"defaults + {name}": [*defaults, each] for name, each in extractors.items()}
    return {name: ln.Pipeline({"extractors": e, "classifier": "linear"}) for name, e in sets.items()}


def accuracy(options):
    compare(beside_defaults({name: name for name in SETS}) | {"preset e22": ln.Pipeline("e22")}, options)


def classifiers(options):
    names = ("random-forest", "bayes", "regression", "svm", "mlp")
    compare({name: ln.Pipeline("note-network", classifier=name) for name in names}, options, ["genre"])


def analyses(options):
    data = emotify(options.data, "genre")
    scores = threshold_scores(data, (0, 1, 3, 10, 30), jobs=options.jobs)
    print(scores.comparison.to_markdown(), flush=True)
    use = measure_use(ln.Pipeline("note-network").fit(data, jobs=options.jobs))
    print_table(("Measure", "Share of splits"), use.shares.items())
    if options.plots:
        scores.plot().figure().savefig(options.plots / "thresholds.png")
        use.plot().figure().savefig(options.plots / "measures.png")


def scaling(options):
    """What shuffling segments and scaling each genre by itself would do. linernotes allows neither."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import KFold, PredefinedSplit, cross_val_score
    from sklearn.preprocessing import minmax_scale

    data, extractor = emotify(options.data, "genre"), NoteNetwork(thresholds=3)
    pieces = [[extractor.extract(s) for s in ln.Audio.load(path).segments(3)] for path in data.paths]
    x, counts = np.concatenate(pieces), [len(track) for track in pieces]
    y = np.repeat(data.y.argmax(axis=1), counts)
    by_genre = x.copy()
    for genre in np.unique(y):
        by_genre[y == genre] = minmax_scale(x[y == genre])
    given = PredefinedSplit(np.repeat(np.unique(data.folds, return_inverse=True)[1], counts))
    shuffled, forest = KFold(5, shuffle=True, random_state=0), RandomForestClassifier(random_state=0)
    trials = {
        "artists apart": (x, given),
        "segments shuffled": (x, shuffled),
        "and scaled genre by genre": (by_genre, shuffled),
    }
    rows = ((name, cross_val_score(forest, table, y, cv=cv).mean()) for name, (table, cv) in trials.items())
    print_table(("Protocol", "Accuracy per segment"), rows)


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (essentia, librosa, note_network, accuracy, classifiers, analyses, scaling)
}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--part", action="append", choices=PARTS, help="only this part; all by default")
    arguments.add_argument("--tracks", type=int, default=40, help="how many tracks to time and compare")
    arguments.add_argument("--jobs", type=int, help="workers for the parts that train")
    arguments.add_argument("--plots", type=Path, help="a folder for the pictures of the analyses")
    options = arguments.parse_args()
    warnings.filterwarnings("ignore", module="librosa")
    for name in options.part or PARTS:
        PARTS[name](options)
