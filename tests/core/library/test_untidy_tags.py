"""Tags are written into files as other programs leave them, and taken out again."""

import json
import os
import random

import av
import mediafile
import pytest
from mutagen import apev2, mp4
from mutagen.id3 import ID3, TIT2

import linernotes as ln
from audio_files import write_audio
from linernotes.audio.embedded.fields import opened, read_fields
from untidy_tags import BUILDERS, ape, ape_item, frame, id3, id3v1, plain


def write(path, *tags, **options):
    result = ln.Tagged(path=str(path), file=str(path), tags=list(tags), scores=dict.fromkeys(tags, 0.9))
    return ln.plan_tags([result], **options).apply()


def shown_by_ffmpeg(path):
    with av.open(str(path)) as file:
        return {k.lower(): v for k, v in {**file.streams.audio[0].metadata, **file.metadata}.items()}


def mp3(path, *frames, version=3, tail=b""):
    audio = plain("a.mp3")
    path.write_bytes(id3(frames, version) * bool(frames) + audio[audio.index(b"\xff\xfb") :] + tail)
    return path


@pytest.mark.parametrize("name", BUILDERS)
def test_random_untidy_tags_are_kept_and_undo_gives_the_same_bytes(tmp_path, name):
    path = tmp_path / name
    for seed in range(40):
        kept = BUILDERS[name](random.Random(seed), path)
        os.utime(path, ns=(0, 10**18 + seed))
        before, sound, fields = path.read_bytes(), ln.Audio.load(path).fingerprint, read_fields(str(path))
        tags = ["Électro", "طرب" * random.Random(seed).choice([1, 60])]
        written = write(path, *tags, replace=True)
        assert (seed, written.failures) == (seed, {})
        after = path.read_bytes()
        assert all(piece in after for piece in kept), seed
        assert read_fields(str(path)) == fields | {"genre": tags}, seed
        with opened(path) as (_, found):
            assert all(copy == tags for copy in found.copies("genre")), seed
        assert ln.Audio.load(path).fingerprint == sound, seed
        assert written.record.stat().st_size < 12_000, seed
        assert not ln.plan_undo().apply().failures
        assert (path.read_bytes() == before, path.stat().st_mtime_ns) == (True, 10**18 + seed), seed


@pytest.mark.parametrize("field", ["genre", "grouping"])
@pytest.mark.parametrize("kind", ["a.mp3", "a.flac", "a.ogg", "a.opus", "a.m4a", "s16.wav", "a.aiff"])
def test_ffmpeg_and_beets_show_every_tag(tmp_path, kind, field):
    path = write_audio(tmp_path / kind, tags={"title": "Song"})
    assert not write(path, "calm", "warm", field=field).failures
    beets = mediafile.MediaFile(path)
    assert ";".join(beets.genres if field == "genre" else [beets.grouping]).replace(" ", "") == "calm;warm"
    assert shown_by_ffmpeg(path)[field].replace(" ", "") == "calm;warm"


@pytest.mark.parametrize(
    "tags",
    [
        {"tail": ape([ape_item(b"Genre", b"Jazz")])},
        {"tail": ape([ape_item(b"Genre", b"Jazz")]) + id3v1(8)},
        {"tail": id3v1(8)},
        {"frames": [frame(b"TXXX", b"\0genre\0Jazz")]},
        {"frames": [frame(b"TCON", b"\0(8)")], "tail": id3v1(8)},
    ],
)
def test_a_value_counts_wherever_it_is_kept_and_leaves_no_stale_twin(tmp_path, tags):
    path = mp3(tmp_path / "a.mp3", *tags.get("frames", ()), tail=tags.get("tail", b""))
    assert (read_fields(str(path))["genre"], write(path, "Rock").changes) == (["Jazz"], [])
    write(path, "Rock", replace=True)
    assert b"Jazz" not in path.read_bytes() and path.read_bytes()[-128:] != id3v1(8)
    assert str(ID3(path, load_v1=False)["TCON"]) == "Rock"
    if b"APETAGEX" in path.read_bytes():
        assert str(apev2.APEv2(path)["genre"]) == "Rock"


def test_a_new_id3v2_tag_does_not_hide_the_old_title(tmp_path):
    write(path := mp3(tmp_path / "a.mp3", tail=id3v1(255, b"Caf\xe9")), "rock")
    assert shown_by_ffmpeg(path)["title"] == "Café"


@pytest.mark.parametrize("filler", [b"\0", b" "])
def test_a_blank_id3v1_tag_has_no_genre(tmp_path, filler):
    assert read_fields(str(mp3(tmp_path / "a.mp3", tail=b"TAG" + filler * 125))) == {}
    assert read_fields(str(mp3(tmp_path / "a.mp3", tail=id3v1(0))))["genre"] == ["Blues"]


def test_itunes_keeps_its_work_and_gets_its_grouping(tmp_path):
    work = frame(b"TIT1", b"\0Cello Suite")
    path = mp3(tmp_path / "a.mp3", work, frame(b"GRP1", b"\0Evening"))
    assert read_fields(str(path))["grouping"] == ["Evening"]
    write(path, "calm", field="grouping", replace=True)
    assert (work in path.read_bytes(), str(ID3(path)["GRP1"])) == (True, "calm")
    assert "grouping" not in read_fields(str(mp3(path, work, frame(b"MVNM", b"\0Prelude"))))


def test_a_genre_in_mdta_counts_and_is_replaced_there(tmp_path):
    (path := tmp_path / "a.m4a").write_bytes(plain(("mp4", "aac"), movflags="use_metadata_tags"))
    path.write_bytes(path.read_bytes().replace(b"mdtatitle", b"mdtagenre").replace(b"Song", b"Jazz"))
    assert read_fields(str(path))["genre"] == ["Jazz"]
    assert not write(path, "rock", replace=True).failures
    assert shown_by_ffmpeg(path)["genre"] == "rock"


@pytest.mark.parametrize("kind", ["a.mp3", "a.flac", "a.m4a", "s16.wav"])
def test_our_values_are_updated_and_a_persons_never(tmp_path, kind):
    path = write_audio(tmp_path / kind)
    write(path, "rock", "pop")
    write(path, "calm", field="mood")
    assert [change.before for change in write(path, "folk").changes] == [["rock", "pop"]]
    assert "genre" not in read_fields(str(path), guesses=False)
    file = mediafile.MediaFile(path)
    file.genres = ["folk", "Mine"]
    file.save()
    assert (write(path, "soul").changes, read_fields(str(path), guesses=False)["genre"]) == (
        [],
        ["folk", "Mine"],
    )
    assert len(write(path, "tense", field="mood").changes) == 1


@pytest.mark.parametrize("version", [3, 4])
def test_undo_after_another_edit_restores_only_our_field(tmp_path, version):
    path = mp3(tmp_path / "a.mp3", frame(b"TCON", b"\0Rock"), tail=id3v1(17))
    write(path, "calm", replace=True)
    tags = ID3(path, load_v1=False)
    tags.add(TIT2(text="New"))
    tags.save(v2_version=version)
    assert not ln.plan_undo().apply().failures
    assert {key: str(each) for key, each in ID3(path, load_v1=False).items()} == {
        "TCON": "Rock",
        "TIT2": "New",
    }
    assert path.read_bytes()[-1] == 17


def test_a_released_undo_record_still_undoes(tmp_path):
    """Such a record has only the values, and its run wrote a grouping to TIT1 whatever that held."""
    song = mp3(tmp_path / "a.mp3", frame(b"TIT1", b"\0calm\0warm"), frame(b"GRP1", b"\0Evening"))
    other = write_audio(tmp_path / "a.m4a", tags={"genre": "rock"})
    lines = [
        {"path": str(song), "field": "grouping", "before": ["Cello Suite"], "after": ["calm", "warm"]},
        {"path": str(other), "field": "genre", "before": ["Old", "Older"], "after": ["rock"]},
    ]
    # A disk that was full for a moment left half a line.
    (record := tmp_path / "old.jsonl").write_text(
        '{"path": "/cut/sh' + "".join(json.dumps(x) + "\n" for x in lines)
    )
    assert len(ln.plan_undo(record).apply().changes) == 2
    assert {key: str(each) for key, each in ID3(song).items()} == {"TIT1": "Cello Suite", "GRP1": "Evening"}
    assert mp4.MP4(other)["©gen"] == ["Old", "Older"]
