import numpy as np
import pandas as pd
import pytest

import linernotes as ln
from linernotes.fitting.alignment import align

OTHERS = [f"Solo {name}" for name in "abcdefghijkl"]


@pytest.fixture
def load(tmp_path):
    """A table with these columns, followed by a dozen tracks that are each on their own."""

    def loaded(columns, others=OTHERS, **options):
        frame = pd.concat([pd.DataFrame(columns), pd.DataFrame({"artist": others})], ignore_index=True)
        frame = frame.assign(label=np.resize(["rock", "pop"], len(frame)), f=np.sin(np.arange(len(frame))))
        frame.to_csv(tmp_path / "t.csv", index=False)
        return ln.Dataset.load(tmp_path / "t.csv", target="label", features="f", **options)

    return loaded


def together(data):
    return bool(data.groups[0]) and data.groups[0] == data.groups[1]


@pytest.mark.parametrize(
    "pair",
    [
        ("Night Owls", "Night Owls feat. Ida"),
        ("Ida", "Night Owls (ft. Ida)"),
        ("Night Owls & Ida", "Ida and Night Owls"),
        ("Night Owls, Ida", "Ida"),
        ("Ida,Night Owls", "Night Owls"),
        ("Night Owls x Ida", "Ida vs. Moth"),
        ("Ida; Moth", "Moth / Wren"),
        ("The Night Owls", "night owls"),
        ("Night Owls, The", "Night-Owls"),
        ("Zoë Brøn", "Zoe Bron"),
        ("Lark, Ida", "Ida Lark"),
        ("AB/CD", "AB CD"),
        ("Moth 'n' Wren", "Moth n’ Wren"),
        ("???!", "???!"),
    ],
)
def test_credits_that_share_an_artist_share_a_group(load, pair):
    assert together(load({"artist": pair}))


@pytest.mark.parametrize(
    "pair",
    [
        ("Various Artists", "Various Artists"),
        ("Unknown Artist", "[unknown]"),
        ("V.A.", "VA"),
        ("Ida and her Orchestra", "Moth and her Orchestra"),
        ("Ida & Friends", "Moth & Friends"),
        ("Lark, Ida", "Wren, Ida"),
        ("Night Owls, The", "Larks, The"),
        ("Band 1", "Band 2"),
        ("夜", "朝"),
    ],
)
def test_credits_that_share_no_one_stay_apart(load, pair):
    assert not together(load({"artist": pair}))


@pytest.mark.parametrize(
    ("columns", "joined"),
    [
        ({"artist": ["Ida", "Moth"], "Album Artist": ["Wren", "Wren"]}, True),
        ({"artist": ["Ida", "Moth"], "group": ["cue", "cue"]}, True),
        ({"artist": ["Ida", "Ida"], "group": ["one", "two"]}, True),
        ({"Artist Name": ["Ida", "Ida"]}, True),
        ({"album": ["Dusk", "Dusk"]}, True),
        ({"album": ["Unknown Album"] * 2}, False),
        ({"artist": ["Ida", "Moth"], "album": ["Greatest Hits"] * 2}, False),
        ({"artist": ["Ida", "Moth"], "album": ["Dusk"] * 2, "albumartist": ["Various Artists"] * 2}, False),
        ({"file": ["song.3.wav", "song.4.wav"]}, True),
        ({"file": ["blues.00001.0.wav", "blues.00001.1.wav"]}, True),
        ({"file": ["Dusk (Part 1).wav", "dusk_part2.wav"]}, True),
        ({"file": ["blues.00001.wav", "blues.00002.wav"]}, False),
        ({"file": ["Track 01.wav", "Track 02.wav"]}, False),
        ({"file": ["rock.1.wav", "rock.2.wav"]}, False),
        ({"file": ["Sonata No.1.wav", "Sonata No.2.wav"]}, False),
    ],
)
def test_all_that_is_known_is_joined_and_no_more(load, columns, joined):
    assert together(load(columns)) == joined


def test_an_explicit_group_means_just_what_it_says(load):
    data = load({"artist": ["Ida", "Ida feat. Moth"], "group": ["cue", "cue"]}, group="artist")
    assert data.groups[:2] == ("ida", "ida feat. moth")


def test_guests_do_not_chain_a_library(load):
    credits = [credit for k in range(40) for credit in (f"Band {k}", f"Band {k} feat. Band {k + 1}")]
    data = load({"artist": credits}, others=[])
    assert data.groups[::2] == data.groups[1::2] and 10 <= len(set(data.groups)) < 40
    assert any("chain" in note for note in data.notes)


def test_one_composer_is_grouped_by_album_and_three_stay_apart(load):
    assert len(set(load({"artist": ["Ida"] * 12, "album": list("abcdef") * 2}, others=[]).groups)) == 6
    few = load({"artist": ["Ida", "Moth", "Wren"] * 4, "group": ["cue", "", "", "cue"] + [""] * 8}, others=[])
    assert len(set(few.groups)) == 3


@pytest.mark.parametrize("count", [150, 5000])
def test_versions_of_a_recording_share_a_group_and_other_tracks_do_not(count):
    random = np.random.default_rng(0)
    x = random.normal(size=(count, 40))
    x[-50:] = x[:50] + 0.1 * random.normal(size=(50, 40))
    data = ln.Dataset.from_arrays(x, np.resize(["a", "b"], count))
    groups = align([ln.Pipeline()], data, ln.Runtime())[0].labels.groups
    assert (groups[:50] == groups[-50:]).sum() >= 48 and len(set(groups)) >= 0.99 * (count - 50)


def test_a_tag_whose_tracks_are_all_alike_is_not_one_recording():
    random, kinds = np.random.default_rng(0), np.arange(48) // 6
    x = random.normal(size=(8, 40))[kinds] + 0.01 * random.normal(size=(48, 40))
    assert ln.evaluate("fast", ln.Dataset.from_arrays(x, kinds), jobs=1).metrics["accuracy"] == 1
