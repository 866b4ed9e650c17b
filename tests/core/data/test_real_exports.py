"""Tables and folders as players, spreadsheets and file servers make them."""

import csv
import os
import sys
from itertools import combinations

import mediafile
import numpy as np
import openpyxl
import pandas as pd
import pytest

import linernotes as ln
from audio_files import write_audio
from linernotes.audio.files import audio_files
from made_up import LINERNOTES, process

SONGS = [f"{kind}/{k}.wav" for kind in ("calm", "busy") for k in (1, 2, 3)]
KINDS = [song.split("/")[0] for song in SONGS]


@pytest.fixture
def load(tmp_path):
    """Load a table of this text. The folder `music` holds the songs, which are only ever looked for."""
    for song in SONGS:
        (tmp_path / "music" / song).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "music" / song).touch()

    def run(header, rows, name="labels.csv", **options):
        (tmp_path / name).write_text("\n".join([header, *rows]), "utf-8")
        return ln.Dataset.load(tmp_path / name, **options)

    return run


def labels(data):
    return [";".join(tag for tag, has in zip(data.tags, row) if has) for row in data.y]


def heard(data, tmp_path):
    return [os.path.relpath(path, tmp_path / "music") for path in data.paths], labels(data)


TITLES = ['"Untitled', "Song", '"Heroes" (live)', 'Club Mix 12"', '"Quoted"', "Song"]


def test_a_players_bare_quotes_swallow_no_rows(load, tmp_path):
    rows = [f"{title}\tmusic/{song}\t{kind}" for title, song, kind in zip(TITLES, SONGS, KINDS)]
    assert heard(load("title\tpath\tgenre", rows, "a.tsv"), tmp_path) == (SONGS, KINDS)


@pytest.mark.parametrize("closing", ['Mix 12"', '"Soul, live"', "never"])
def test_an_unclosed_quote_is_refused_with_its_line(load, closing):
    titles = ["Song", '"Untitled', "Song", closing, "Song", "Song"]
    with pytest.raises(ln.LinernotesError, match="quote that opens in line 3"):
        load("title,path,genre", [f"{t},music/{s},{k}" for t, s, k in zip(titles, SONGS, KINDS)])


@pytest.mark.parametrize("separator", ",\t")
def test_a_cell_may_hold_several_lines(load, tmp_path, separator):
    load("path,genre", ["music/calm/1.wav,x"])
    with (tmp_path / "a.csv").open("w", newline="") as file:
        rows = ([f"music/{s}", k, 'slow\nwarm, dark, sad, "old"'] for s, k in zip(SONGS, KINDS))
        csv.writer(file, delimiter=separator).writerows([["path", "genre", "notes"], *rows])
    assert heard(ln.Dataset.load(tmp_path / "a.csv"), tmp_path) == (SONGS, KINDS)


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("unknown", ["#N/A", "?", "??", "#REF!", "#NV", "#WERT!", "-", "n/a"])
def test_an_unknown_is_no_tag_and_no_negative(load, unknown, keep):
    cells = ["rock", "\u200brock\ufeff", "ro\xadck", "#chill", "می\u200cخواهم", unknown]
    data = load("path,genre", [f"music/{s},{c}" for s, c in zip(SONGS, cells)], keep_untagged=keep)
    assert (labels(data), data.unlabelled) == (["rock"] * 3 + cells[3:5], 1)


def test_a_royalty_split_is_no_partition(load):
    data = load(
        "path,genre,split",
        [f"music/{s},{k},{(k == 'calm' and '50/50') or 100}" for s, k in zip(SONGS, KINDS)],
    )
    assert (data.folds, data.split) == ((), ())


def test_a_table_of_20000_columns(load):
    names = [f"a_rather_long_feature_name_{j}" for j in range(20_000)]
    rows = [",".join([kind, *[str(k + 0.5)] * len(names)]) for k, kind in enumerate(KINDS)]
    assert load(",".join(["genre", *names]), rows).x.shape == (6, 20_000)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Name\tArtist\tGenre\tYear\tPlays\tLocation", "Song\tBand\t{kind}\t1999\t{k}\t{music}/{song}"),
        ("Titel\tGenre\tBPM\tSpeicherort", "Song\t{kind}\t12{k}.5\tfile://localhost{music}/{song}"),
        ("Title;Genre;Path;Filename;", "Song;{kind};{music}/{kind}/;{name};"),
        ("folder,filename,genre", "music/{kind},{name},{kind}"),
        ("clip_id,genre,mp3_path", "{k},{kind},music/{song}"),
    ],
)
def test_exports_name_their_files_in_many_ways(load, tmp_path, header, row):
    music = tmp_path / "music"
    rows = [row.format(k=k, kind=KINDS[k], song=s, name=s[5:], music=music) for k, s in enumerate(SONGS)]
    assert heard(load(header, rows), tmp_path) == (SONGS, KINDS)


@pytest.mark.parametrize(
    "start", ["D:\\Music\\", "/Users/me/Music/", "\\\\nas\\share\\", "file:///C:/My%20Music/", "old/place/"]
)
def test_paths_from_another_machine_are_found_in_audio(load, tmp_path, start):
    # A namesake must not stand in for a track that is gone.
    (tmp_path / "music" / "9.wav").touch()
    rows = [
        f"{start}{song.upper()},{kind},1999" for song, kind in zip([*SONGS, "calm/9.wav"], [*KINDS, "calm"])
    ]
    data = load("Location,Genre,Year", rows, audio=tmp_path / "music")
    assert (heard(data, tmp_path), len(data.missing)) == ((SONGS, KINDS), 1)
    with pytest.raises(ln.LinernotesError, match="--audio"):
        load("Location,Genre,Year", rows)


def test_audio_is_never_ignored(load, tmp_path):
    for name in ("000002.mp3", "000005.mp3"):
        (tmp_path / "music" / "calm" / name).touch()
    (tmp_path / "music" / "calm" / "2.wav").unlink(), (tmp_path / "music" / "busy" / "2.wav").unlink()
    data = load("track_id,genre,plays", ["2,a,10", "5,b,12"], audio=tmp_path / "music")
    assert heard(data, tmp_path)[0] == ["calm/000002.mp3", "calm/000005.mp3"]
    with pytest.raises(ln.LinernotesError, match="--path"):
        load("genre,plays", ["a,10", "b,12"], audio=tmp_path / "music")
    with pytest.raises(ln.LinernotesError, match="--audio and --path are for tables"):
        ln.Dataset.load(tmp_path / "music", audio=tmp_path)


def test_path_names_the_column(load, tmp_path):
    rows = [f"music/{song},music/{other},{kind}" for song, other, kind in zip(SONGS, SONGS[::-1], KINDS)]
    assert heard(load("master,edit,genre", rows, path="edit"), tmp_path)[0] == SONGS[::-1]


def test_commas_between_tags_are_known_or_asked_about(load):
    rows = [f'Band {k},"{a},{b}",{k}.5' for k, (a, b) in enumerate(combinations(["rock", "pop", "folk"], 2))]
    data = load("Artist Name(s),Genres,Energy", rows)
    assert (data.tags, data.groups[0]) == (("folk", "pop", "rock"), "band 0")
    with pytest.raises(ln.LinernotesError, match='--separator ","'):
        load("artist,genres,energy", rows)
    assert load("artist,genres,energy", rows, separator=",").tags == data.tags
    assert load("artist,genres,energy", rows, separator=";").tags[0] == "pop,folk"


def test_tables_join_by_a_shared_id(load, tmp_path):
    (tmp_path / "genres.csv").write_text("song_id,Genre\n7,b\n3,a\n")
    data = load("song_id, valence", ["3,0.5", "7,0.25"], labels=tmp_path / "genres.csv")
    assert (labels(data), data.columns) == (["a", "b"], ("valence",))


def test_a_workbook_is_what_its_owner_sees(load, tmp_path):
    load("path,genre", ["music/calm/1.wav,x"])
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("now"), book.create_sheet("more")):
        sheet.append(["path", "genre"])
        for k, (song, kind) in enumerate(zip(SONGS, KINDS)):
            sheet.append([f"music/{song}", "old" if sheet is book.active else None if k % 3 else kind])
    book["now"].merge_cells("B2:B4"), book["now"].merge_cells("B5:B7")
    book["now"]["XFD1048576"].number_format = "0.00"
    book.active.sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "a.xlsx")
    data = ln.Dataset.load(tmp_path / "a.xlsx")
    assert heard(data, tmp_path) == (SONGS, KINDS)
    assert "'now' of a.xlsx is read, not more" in data.notes[0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.parametrize("name", ["far.xlsx", "wide.csv"])
def test_a_small_table_cannot_take_much_memory(tmp_path, name):
    book = openpyxl.Workbook()
    book.active.append(["path", "genre"])
    book.active["XFD20000"] = "x"
    book.save(tmp_path / "far.xlsx")
    (tmp_path / "wide.csv").write_text("path,genre\n" + "a.wav,x\n" * 10_000 + "," * 40_000)
    capped = f"ulimit -d 1000000; exec {LINERNOTES} evaluate {tmp_path / name}"
    said = process("sh", "-c", capped, status=2, env={"OPENBLAS_NUM_THREADS": "1"}).stderr
    assert "XFD20000" in said or "cells for a file of its size" in said


@pytest.mark.parametrize("name", ["list.m3u", "list.txt"])
def test_a_playlist_is_no_table(load, name):
    with pytest.raises(ln.LinernotesError, match="playlist"):
        load("#EXTM3U", SONGS, name)


def test_a_folders_labels_are_its_owners(load, tmp_path):
    load("path,genre", ["music/calm/1.wav,x"])
    music = tmp_path / "music"
    for name in (
        "#recycle",
        "$RECYCLE.BIN",
        "@Recently-Snapshot",
        ".Trash-1000",
        "calm/.38 Special",
        "calm/.hack",
    ):
        (music / name).mkdir()
        (music / name / "a.wav").touch()
    (music / "busy" / "album").symlink_to(music / "calm" / ".38 Special")
    data = ln.Dataset.load(music)
    assert (data.tags, len(data), labels(data).count("busy;calm")) == (("busy", "calm"), 7, 1)
    assert len(data.notes) == 1 and ".hack" in data.notes[0]


def test_a_very_deep_folder(tmp_path):
    deep = str(tmp_path)
    for _ in range(1100):
        os.mkdir(deep := os.path.join(deep, "d"))
    open(song := os.path.join(deep, "a.wav"), "w").close()
    try:
        assert list(audio_files(str(tmp_path))) == [song]
    finally:
        os.remove(song), os.removedirs(deep)


def test_an_artist_tree_is_pointed_to_its_genres(tmp_path):
    for artist, folder, genre in (("AC/DC", "AC_DC", "Rock"), ("The Orb", "Orb, The", "Ambient")):
        file = mediafile.MediaFile(write_audio(tmp_path / folder / "Album" / "a.flac"))
        file.update({"artist": artist, "genre": genre})
        file.save()
    with pytest.raises(ln.LinernotesError, match=r"are artists.*--target genre"):
        ln.Dataset.load(tmp_path)
    assert ln.Dataset.load(tmp_path, target="genre").tags == ("Ambient", "Rock")
    assert ln.Dataset.load(tmp_path, target="folder").tags == ("AC_DC", "Orb, The")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["rock", np.nan, " ROCK;pop", None], ["ROCK", "pop;ROCK"]),
        (pd.Series([1.0, 2.0, None, 1.0]), ["1", "2", "1"]),
        ([["a"], [], ["a", "b"], "?"], ["a", "", "a;b"]),
        (np.array([[1, 0], [0, 1], [1, 1], [0, 0]]), ["0", "1", "0;1", ""]),
        (
            pd.DataFrame({"sad": [True, False, True, False], "calm": [0, 1, 1, 0]}),
            ["sad", "calm", "calm;sad", ""],
        ),
    ],
)
def test_labels_from_arrays_mean_what_they_do_in_a_file(given, expected):
    data = ln.Dataset.from_arrays(np.eye(4), given, groups=["A", None, np.nan, "a "])
    assert (labels(data), len(data.x), data.groups[0]) == (expected, len(expected), "a")
    assert set(data.groups) <= {"a", ""}
