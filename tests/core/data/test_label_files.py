import csv
import io
import json
import unicodedata

import mediafile
import numpy as np
import openpyxl
import pytest
from mutagen import id3

import linernotes as ln
from audio_files import write_audio

ROWS = [
    ["path", "genre", "artist"],
    ["audio/a.wav", "NA", "Ann"],
    ["audio/b.wav", "007;None", "Bo"],
    ["audio/é.wav", "R&B, soul;طرب", "Cé"],
    ["audio/d.wav", "80;AC/DC;null", "Di"],
    ["audio/e.wav", "80", "Ed"],
]
TAGS = {row[0]: set(row[1].split(";")) for row in ROWS[1:]}


def text(rows=ROWS, separator=",", end="\n"):
    csv.writer(buffer := io.StringIO(), delimiter=separator, lineterminator=end).writerows(rows)
    return buffer.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([80 if cell == "80" else cell for cell in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


TITLED = [["My labels, 2024"], [], *ROWS[:3], ["", "", ""], [], *ROWS[3:], []]
FORMS = {
    "clean.csv": text().encode(),
    "semicolons.csv": text(separator=";").encode(),
    "tabs.tsv": text(separator="\t").encode(),
    "excel.csv": text(end="\r\n").encode("utf-8-sig"),
    "hinted.csv": ("sep=;\r\n" + text(separator=";", end="\r\n")).encode(),
    "unicode.txt": text(separator="\t", end="\r\n").encode("utf-16"),
    "titled.csv": text(TITLED).encode(),
    "titled-and-filled.csv": text([(row + [""] * 4)[:4] for row in TITLED], ";").encode(),
    "padded.csv": text(
        [[" Path", "GENRE ", " Artist "], *([f" {c} " for c in r] for r in ROWS[1:])]
    ).encode(),
    "plain.xlsx": workbook(ROWS),
    "titled.xlsx": workbook(TITLED),
    "covered.xlsx": workbook([], [["Exported by", "me"]], ROWS, [["path", "genre"], ["old.wav", "x"]]),
}


def tags_of(data):
    return {name: {t for t, has in zip(data.tags, row) if has} for name, row in zip(data.names, data.y)}


@pytest.fixture
def load(tmp_path):
    """Load a label file with this content, beside files that are only ever looked for."""
    (tmp_path / "audio").mkdir()
    for name in TAGS:
        (tmp_path / name).touch()

    def run(content, name="labels.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ln.Dataset.load(tmp_path / name, **options)

    return run


@pytest.mark.parametrize("target", [None, "genre"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_file_with_tags_as_written(load, name, target):
    data = load(FORMS[name], name, target=target)
    assert tags_of(data) == TAGS
    assert (data.groups, data.task, data.missing) == (("ann", "bo", "cé", "di", "ed"), "multilabel", {})


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_command_line_the_same_tags_and_groups(
    load, name, tmp_path, command, monkeypatch
):
    load(FORMS[name], name)

    def describe(_pipeline, data, **_options):
        raise ln.LinernotesError(json.dumps([{k: sorted(v) for k, v in tags_of(data).items()}, data.groups]))

    monkeypatch.setattr(ln, "evaluate", describe)
    tags, groups = json.loads(command("evaluate", tmp_path / name, "--target", "Genre").err.split(": ", 1)[1])
    assert ({path: set(own) for path, own in tags.items()}, groups[2]) == (TAGS, "cé")


def test_excels_plain_csv_needs_its_encoding_named(load):
    content = "path;genre\r\naudio/é.wav;Variété\r\n".encode("cp1252")
    with pytest.raises(ln.LinernotesError, match="--encoding cp1252"):
        load(content)
    assert tags_of(load(content, encoding="cp1252")) == {"audio/é.wav": {"Variété"}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("path,genre\n", "no rows"),
        ("path,genre\naudio/a.wav,R&B, soul\n", "row 2 has more cells"),
        ("path,genre,genre\naudio/a.wav,a,b\n", "more than one column is called genre"),
        ("path,genre,mood\naudio/a.wav,a,b\n", "--target.*genre, mood"),
        ("path,genre\naudio/a.wav,\n", "No track .* has a label"),
        ("path,genre\nx.wav,a\n", "--audio"),
        ("path,genre,fold\naudio/a.wav,a,1\naudio/b.wav,b,\n", "Row 3 has a label but no fold"),
        ("path,genre,fold\naudio/a.wav,a,1\naudio/b.wav,b,NaN\n", "Row 3 has a label but no fold"),
        ("path,a.b,a.c\naudio/a.wav,0.5,1.5\n", "--labels"),
        ("path,genre,split\naudio/a.wav,a,train\naudio/b.wav,b,tset\n", "not tset"),
        ("path,genre,split\naudio/a.wav,a,train\naudio/a.wav,b,test\n", "in two parts"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(load, tmp_path, command, content, cause):
    with pytest.raises(ln.LinernotesError, match=cause) as error:
        load(content)
    done = command("evaluate", tmp_path / "labels.csv")
    assert done.status == 2
    assert str(error.value) in done.err


def test_spellings_merge_and_the_user_is_told(load):
    data = load("path,genre\naudio/a.wav,Rock\naudio/b.wav,rock \naudio/d.wav,ROCK\naudio/e.wav,rock\0\n")
    assert (data.tags, data.y.sum()) == (("rock",), 4)
    assert data.notes == ("Spellings were merged into one tag: Rock / rock / ROCK as 'rock'.",)


def test_paths_resolve_and_a_tracks_rows_merge(load, tmp_path):
    decomposed = unicodedata.normalize("NFD", "audio/é.wav")
    data = load(f"path,tag\naudio\\a.wav,x\n{tmp_path}/audio/a.wav,y\n{decomposed},y\ngone.wav,x\n")
    assert data.paths == (str(tmp_path / "audio/a.wav"), str(tmp_path / "audio/é.wav"))
    assert (data.y.tolist(), data.missing) == ([[1, 1], [0, 1]], {"gone.wav": "no such file"})
    assert load("file,tag\na.wav,x\n", audio=tmp_path / "audio").paths == data.paths[:1]


@pytest.mark.parametrize("path", ["a.wav", "audio/a.wav"])
def test_labels_for_a_folder_lead_from_it_or_from_their_own_file(load, tmp_path, path):
    (tmp_path / "labels.csv").write_text(f"path,tag\n{path},x\n")
    data = ln.Dataset.load(tmp_path / "audio", labels=tmp_path / "labels.csv")
    assert data.paths == (str(tmp_path / "audio/a.wav"),)


def test_a_fold_is_the_same_with_a_decimal_point(load):
    assert load("path,tag,fold\naudio/a.wav,x,1\naudio/b.wav,y,1.0\n").folds == ("1", "1")


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("path,moods,genre,title\n1.wav,,Dance,\n2.wav,sad,,dance\n", "2"),
        ("path,notes,style\n1.wav,,dance\n2.wav,good,\n", "2"),
        ("path,{},{}\n1.wav,0,0\n2.wav,,\n", "2"),
        ("path,genre\n1.wav,zydeco\n2.wav,\n", "2"),
        ("path,genre,moods\n1.wav,,sad\n2.wav,,\n", "12"),
        ("path,title\n1.wav,One\n2.wav,Two\n", "12"),
    ],
)
def test_the_rows_to_tag_are_those_without_the_models_kind_of_label(model_file, tmp_path, content, wanted):
    model = ln.load(model_file)
    (tmp_path / "labels.csv").write_text(content.format(*model.tags))
    assert [each.path for each in model.tag(tmp_path / "labels.csv", jobs=1)] == [f"{n}.wav" for n in wanted]


def test_an_empty_cell_is_unlabelled_unless_the_user_says_otherwise(load):
    content = "path,mood\naudio/a.wav,sad\naudio/b.wav,\naudio/d.wav,calm\naudio/d.wav,\n"
    data, kept = load(content), load(content, keep_untagged=True)
    assert (data.names, data.unlabelled) == (("audio/a.wav", "audio/d.wav"), 1)
    assert (kept.y.tolist(), kept.unlabelled, kept.task) == ([[0, 1], [0, 0], [1, 0]], 0, "multilabel")


@pytest.mark.parametrize("target", ["sad..calm", ["sad", "calm"], "sad,calm"])
def test_a_column_for_each_tag(load, target):
    data = load("path,sad,calm\naudio/a.wav,1,1\naudio/b.wav,0,0\naudio/d.wav,1,\n", target=target)
    assert (data.tags, data.unlabelled) == (("calm", "sad"), 0)
    np.testing.assert_equal(data.y, [[1, 1], [0, 0], [np.nan, 1]])


def test_a_ragged_tail_of_tags_is_read_in_full(load):
    data = load(
        "TRACK_ID\tARTIST_ID\tALBUM_ID\tPATH\tDURATION\tTAGS\r\n"
        "track_1\tartist_1\talbum_1\taudio/a.wav\t195.0\tmood/theme---calm\r\n"
        "track_2\tartist_2\talbum_2\taudio/b.wav\t20.5\tmood/theme---calm\tmood/theme---sad\tmood/theme---slow\r\n",
        "labels.tsv",
    )
    assert (data.y.tolist(), data.tags[2]) == ([[1, 0, 0], [1, 1, 1]], "mood/theme---slow")
    assert data.groups == ("artist_1", "artist_2")


def test_a_dotted_column_of_text_does_not_make_a_feature_table(load):
    assert load("path,genre,cat.no\naudio/a.wav,rock,AB-1\n").x is None


def test_groups_come_from_a_column_a_folder_or_the_albums_of_one_artist(load, tmp_path):
    rows = [["path", "genre", "artist", "album", "cue"], *([n, "x", "Me", n, n > "audio/c"] for n in TAGS)]
    assert load(text(rows)).grouping == "the column 'album'"
    assert load(text(rows), group="Cue").groups == ("false", "false", "true", "true", "true")
    assert set(load(text(rows), group="folder").groups) == {str(tmp_path / "audio")}
    with pytest.raises(ln.LinernotesError, match="cuee"):
        load(text(rows), group="cuee")
    with pytest.raises(ln.LinernotesError, match="embedded composer, which is empty"):
        load(text(rows), group="composer")


def test_a_folder_is_labelled_by_its_subfolders_or_by_embedded_tags(tmp_path):
    for number, kind in enumerate(["a.mp3", "a.flac", "a.ogg", "a.m4a", "a.aiff"]):
        file = mediafile.MediaFile(write_audio(tmp_path / "old" / "deep" / kind))
        file.update({"genres": ["Rock", "Pop"], "artist": f"Band {number}"})
        file.save()
    write_audio(tmp_path / "new" / "s16.wav", tags={"genre": "Jazz", "artist": "Trio"})
    write_audio(tmp_path / "new" / "a.flac", tags={"MOOD": "sad; slow"})
    tags = id3.ID3(tmp_path / "old/deep/a.mp3")
    tags.add(id3.TXXX(desc="MOOD", text=["calm"]))
    tags.save(v2_version=3, v23_sep=None)

    assert ln.Dataset.load(tmp_path).y.sum(axis=0).tolist() == [2, 5]
    data = ln.Dataset.load(tmp_path, target="genre")
    assert list(tags_of(data).values()) == [{"Jazz"}] + [{"Rock", "Pop"}] * 5
    assert (data.unlabelled, data.grouping, data.groups[0]) == (1, "the embedded artist", "trio")
    moods = ln.Dataset.load(tmp_path, target="moods")
    assert tags_of(moods) == {"new/a.flac": {"sad", "slow"}, "old/deep/a.mp3": {"calm"}}
    (tmp_path / "features.csv").write_text("path,a.b,tag\nnew/s16.wav,0.5,x\nold/deep/a.flac,1.5,y\n")
    assert ln.Dataset.load(tmp_path / "features.csv").groups == ("trio", "band 1")
    with pytest.raises(ln.LinernotesError, match="is one audio file"):
        ln.Dataset.load(tmp_path / "new" / "a.flac")
    with pytest.raises(ln.LinernotesError, match="--target genre"):
        ln.Dataset.load(tmp_path / "new")


def test_an_untidy_file_scores_as_the_clean_one_on_the_command_line(collection, tmp_path, command):
    header, *rows = csv.reader(collection.read_text().splitlines())
    rows = [[path.replace("/", "\\"), genre, artist] for path, genre, artist in rows]
    rows += [
        [rows[0][0], rows[0][1].upper(), rows[0][2]],
        ["new/new-1.wav", "", ""],
        ["gone.wav", "rock", "x"],
    ]
    rows = [["Labels"], [], [f" {name.upper()}" for name in header], *rows]
    (tmp_path / "a.txt").write_bytes(text(rows, "\t", "\r\n").encode("utf-16"))
    (tmp_path / "a.xlsx").write_bytes(workbook(rows))
    options = ("--json", "--folds", 2, "--jobs", 2, "--classifier", "linear")
    clean = json.loads(command("evaluate", collection, *options).out)
    for name in ("a.txt", "a.xlsx"):
        done = command("evaluate", tmp_path / name, "--audio", collection.parent, *options)
        found = json.loads(done.out)
        assert (found["metrics"], found["tracks"], found["unlabelled"]) == (clean["metrics"], 24, 1)
        assert (done.status, found["failures"]) == (1, {"gone.wav": "no such file"})
        assert "dance / DANCE as 'dance'" in done.err
