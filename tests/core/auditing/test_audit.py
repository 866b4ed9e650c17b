import json
from itertools import combinations

import attrs
import numpy as np
import pandas as pd
import pytest

import linernotes as ln
from audio_files import music, write_audio
from linernotes.auditing import overlap
from linernotes.auditing.marks import Marks, sha256

LINEAR = ln.Pipeline(classifier="linear")


@pytest.fixture(scope="module")
def faulty(collection, tmp_path_factory):
    """The collection, with a cue in four versions and three bad files."""
    folder, cue = tmp_path_factory.mktemp("faulty"), music(3, seconds=12)
    write_audio(folder / "cue.wav", "s16.wav", cue)
    write_audio(folder / "same.flac", "a.flac", cue)
    write_audio(folder / "lossy.mp3", "a.mp3", cue / 2)
    write_audio(folder / "cut.m4a", "a.m4a", cue[123_456:500_000])
    write_audio(folder / "silent.wav", "s16.wav", cue * 0)
    (folder / "text.mp3").write_text("Not music.")
    table = pd.read_csv(collection).assign(split="train", cue="")
    table["path"] = [str(collection.parent / path) for path in table.path]
    table.loc[0, "split"] = "test"
    added = [[name, "folk", name, "train", "one"] for name in ("cue.wav", "same.flac", "lossy.mp3")]
    added += [
        [name, "rock", name, "test", "one"] for name in ("cut.m4a", "silent.wav", "text.mp3", "gone.wav")
    ]
    pd.concat([table, pd.DataFrame(added, columns=table.columns)]).to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def test_faults_in_audio_are_found_and_nothing_else(faulty, command):
    done = command("audit", faulty, "--json", "--jobs", 2)
    found, versions = json.loads(done.out), ["cue.wav", "same.flac", "lossy.mp3", "cut.m4a"]
    assert (done.status, found["tracks"]) == (1, 28)
    assert found["unreadable"].keys() == {"gone.wav", "silent.wav", "text.mp3"}
    assert found["duplicates"] == [{"tracks": versions, "identical": False, "same_group": False}]
    assert found["conflicts"] == [dict(zip(versions, [["folk"]] * 3 + [["rock"]]))]
    assert [(c["kind"], c["name"], c["parts"]) for c in found["crossings"]] == [
        ("duplicates", "cue.wav", ["test", "train"]),
        ("group", "synthetic dance 1", ["test", "train"]),
    ]
    assert found["rare_tags"][0] == {"tag": "ambient", "tracks": 6, "groups": 3}


def test_a_group_keeps_the_versions_of_a_cue_together(faulty, command):
    done = command("audit", faulty, "--group", "cue", "--jobs", 2)
    assert "cue.wav, same.flac, lossy.mp3, cut.m4a near yes" in " ".join(done.out.split())
    assert "silent from start to end" in done.out


def test_a_reencode_without_pitches_is_known_by_its_outline(tmp_path):
    def outline(seed, kind):
        random = np.random.default_rng(seed)
        loudness = np.repeat(random.uniform(size=(2, 40)) ** 2, 4800, axis=1)
        hiss = random.normal(0, 0.1, loudness.shape[1])
        samples = loudness[0] * hiss + loudness[1] * np.convolve(hiss, np.hanning(64) / 8, "same")
        audio = ln.Audio.load(write_audio(tmp_path / kind, samples=samples))
        return set(Marks().prepare(audio.at(8000))["outline"])

    assert len(outline(0, "s16.wav") & outline(0, "a.mp3")) >= 3
    assert not outline(0, "s16.wav") & outline(1, "a.mp3")


def test_the_index_finds_what_comparing_every_pair_finds(monkeypatch):
    monkeypatch.setattr(overlap, "BLOCK", 7)
    random = np.random.default_rng(0)
    pool = random.integers(2**32, size=150, dtype=np.uint32)
    sets = [np.unique(random.choice(pool, size)) for size in random.integers(0, 40, 60)]
    expected = [
        (a, b)
        for a, b in combinations(range(60), 2)
        if len(np.intersect1d(sets[a], sets[b])) >= max(4, 0.25 * min(len(sets[a]), len(sets[b])))
    ]
    assert sorted(overlap.overlaps(sets, least=4, share=0.25)) == expected != []


@pytest.fixture
def table():
    random, genre = np.random.default_rng(0), np.repeat([0, 1, 2], 60)
    x = random.normal(size=(180, 12)) + 1.3 * np.tile(np.eye(3), 4)[genre]
    return pd.DataFrame(x).add_prefix("f").assign(genre=np.array(["a", "b", "c"])[genre])


def audited(table, tmp_path, **options):
    table.to_csv(tmp_path / "table.csv", index=False)
    return ln.audit(ln.Dataset.load(tmp_path / "table.csv", **options), LINEAR, jobs=1)


def test_columns_that_give_the_label_away(table, tmp_path):
    random, first = np.random.default_rng(1), table.genre == "a"
    table = table.assign(
        Track=np.arange(180) + 500,
        id=random.permutation(180),
        batch=np.where(first | (random.random(180) < 0.3), 30.0133, 30.0002),
        duration=random.normal(200 + 40 * first, 20),
        made=first + random.normal(0, 0.01, 180),
        mode=(random.random(180) < 0.2 + 0.6 * first).astype(int),
        rate=random.choice([44100, 48000], 180),
    )
    found = audited(table, tmp_path).giveaways
    assert [(each["column"], each["used"]) for each in found] == [
        ("Track", False),
        ("batch", True),
        ("duration", True),
        ("made", True),
    ]


def test_swapped_labels_rank_first_and_copied_rows_are_found(table, tmp_path):
    table.loc[[5, 70, 150], "genre"] = "b", "c", "a"
    table.iloc[11], table.iloc[21, :5] = table.iloc[10], table.iloc[20, :5].astype(float)
    found = audited(table.assign(track=[f"t{i}" for i in range(180)]), tmp_path)
    suggestions = {each["track"]: each["suggested"] for each in found.mislabels[:5]}
    assert {"t5": ["a"], "t70": ["b"], "t150": ["c"]}.items() <= suggestions.items()
    assert [(d["tracks"], d["identical"]) for d in found.duplicates] == [
        (["t10", "t11"], True),
        (["t20", "t21"], False),
    ]
    assert not (found.giveaways or found.rare_tags or found.conflicts or found.crossings)


def test_a_missing_and_a_needless_tag_are_both_doubted():
    x = np.random.default_rng(0).normal(size=(150, 2))
    x[:2] = 3, 3
    x[1] *= -1
    labels = [[tag for tag, value in zip(("loud", "fast"), row) if value > 0] for row in x]
    labels[:3] = ["loud"], ["loud"], [*labels[2], "once"]
    found = ln.audit(ln.Dataset.from_arrays(x, labels), LINEAR, jobs=1)
    assert {m["track"]: (m["doubted"], m["suggested"]) for m in found.mislabels[:2]} == {
        "row 1": ([], ["fast"]),
        "row 2": (["loud"], []),
    }
    assert found.rare_tags == [{"tag": "once", "tracks": 1, "groups": 1}]


def test_a_collection_too_poor_to_train_on_is_still_audited(table, tmp_path, genres):
    assert "same label" in audited(table.assign(genre="a"), tmp_path).notes[-1]
    twice = attrs.evolve(genres.take([0, 23]), paths=genres.paths[:1] * 2)
    found = ln.audit(twice, jobs=2)
    assert (found.duplicates[0]["identical"], len(found.conflicts), found.mislabels) == (True, 1, [])


def test_the_digest_of_a_long_file_covers_what_its_excerpts_leave_out(tmp_path):
    samples = np.tile(music(rate=4000), 140)
    changed = samples.copy()
    changed[45 * 4000] = 0.5
    files = {"a.flac": samples, "s16.wav": samples, "s24.wav": changed}
    one, same, other = (
        ln.Audio.load(write_audio(tmp_path / name, samples=each, rate=4000)) for name, each in files.items()
    )
    assert one.excerpts and np.array_equal(one.samples, other.samples)
    assert one.fingerprint == same.fingerprint != other.fingerprint
    assert sha256(one).tobytes() == sha256(same).tobytes() != sha256(other).tobytes()
