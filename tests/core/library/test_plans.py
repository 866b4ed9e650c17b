import os
import signal
import sys

import mediafile
import mutagen
import pytest
from mutagen import id3

import linernotes as ln
from audio_files import add_chunk, write_audio
from linernotes.audio.embedded.fields import read_fields
from linernotes.library import embedding
from linernotes.model.tagged import Tagged

KINDS = ("a.mp3", "a.flac", "a.ogg", "a.opus", "a.m4a", "alac.m4a", "s24.wav", "a.aiff")
COVER = b"\xff\xd8\xff\xe0\0\x10JFIF\0" + bytes(range(256))


def result(path, *tags, score=0.9, **more):
    return Tagged(path=str(path), file=str(path), tags=list(tags), scores=dict.fromkeys(tags, score), **more)


def song(path, kind=None, **fields):
    file = mediafile.MediaFile(write_audio(path, kind))
    file.update(fields)
    file.save()
    return path


def genres(path):
    return read_fields(str(path)).get("genre", [])


@pytest.mark.parametrize("field", ["genre", "mood", "grouping"])
@pytest.mark.parametrize("kind", KINDS)
def test_writing_changes_one_field_and_undoing_restores_it(tmp_path, kind, field):
    path = song(
        tmp_path / kind, title="Été", bpm=97, genres=["Old", "Older"], images=[mediafile.Image(COVER)]
    )
    path.chmod(0o640)
    raw, fields, sound = dict(mutagen.File(path)), read_fields(str(path)), ln.Audio.load(path).fingerprint
    untouched = path.read_bytes()
    plan = ln.plan_tags([result(path, "=Rock/Pop", "طرب")], field=field, replace=True)
    assert [(c.before, c.after) for c in plan.changes] == [(fields.get(field, []), ["=Rock/Pop", "طرب"])]
    assert path.read_bytes() == untouched

    assert not plan.apply().failures
    assert read_fields(str(path)) == fields | {field: ["=Rock/Pop", "طرب"]}
    changed = {key for key, value in mutagen.File(path).items() if raw.get(key) != value} - {"GRP1"}
    assert len(changed) == 2 and any("linernotes" in key.lower() for key in changed)
    assert ln.Audio.load(path).fingerprint == sound
    assert path.stat().st_mode & 0o777 == 0o640

    assert not ln.plan_undo().apply().failures
    assert dict(mutagen.File(path)) == raw
    assert mediafile.MediaFile(path).images[0].data == COVER
    assert ln.Audio.load(path).fingerprint == sound


def test_existing_values_and_uncertain_tracks_are_left(tmp_path):
    kept, doubtful, odd, none, sure = (song(tmp_path / f"{name}.flac", "a.flac") for name in "abcde")
    song(kept, "a.flac", genre="Mine")
    mixed = Tagged(path="e", file=str(sure), tags=["rock", "pop"], scores={"rock": 0.9, "pop": 0.4})
    results = [
        result(kept, "rock"),
        result(doubtful, "rock", score=0.55),
        result(odd, "rock", unfamiliar=True),
    ]
    results += [result(none), mixed, Tagged(path="f", error="silent")]
    plan = ln.plan_tags(results)
    assert list(plan.skipped.values()) == [
        "has a genre already",
        "uncertain",
        "unlike the training music",
        "no tag fits",
    ]
    assert plan.apply().failures == {"f": "silent"}
    assert list(map(genres, (kept, doubtful, odd, none, sure))) == [["Mine"], [], [], [], ["rock"]]
    assert [c.path for c in ln.plan_tags(results, min_score=0).changes] == list(
        map(str, (doubtful, odd, sure))
    )


@pytest.mark.parametrize("kind", ["s16.wav", "a.aiff"])
def test_broadcast_chunks_stay_byte_for_byte(tmp_path, kind):
    path = write_audio(tmp_path / kind)
    add_chunk(path, b"bext", b"Cue 12".ljust(603, b"\0"))
    add_chunk(path, b"iXML", b"<BWFXML><TAKE>3</TAKE></BWFXML>")
    before = path.read_bytes()
    ln.plan_tags([result(path, "rock")]).apply()
    assert genres(path) == ["rock"]
    assert path.read_bytes()[8 : len(before)] == before[8:]


def test_a_genre_in_a_wav_info_list_counts_and_comes_back(tmp_path):
    path = write_audio(tmp_path / "s16.wav", tags={"genre": "Jazz"})
    assert not ln.plan_tags([result(path, "rock")]).changes
    ln.plan_tags([result(path, "rock")], replace=True).apply()
    assert genres(path) == ["rock"]
    ln.plan_undo().apply()
    assert genres(path) == ["Jazz"]
    assert not mutagen.File(path).tags


def test_old_id3_tags_keep_their_version_and_every_frame(tmp_path):
    path = write_audio(tmp_path / "a.mp3")
    tags = id3.ID3()
    tags.add(id3.TYER(text=["1999"]))
    tags.add(id3.TSIZ(text=["12"]))
    tags.add(id3.TPE1(text=["AC", "DC"]))
    tags.save(path, v2_version=3, v23_sep=None)
    private = b"XYZW\0\0\0\x05\0\0hello"
    old = b"TAG" + b"Only in v1".ljust(124, b"\0") + b"\x08"
    data = path.read_bytes().replace(bytes(len(private)), b"", 1)
    path.write_bytes(data[:10] + private + data[10:] + old)
    before = dict(id3.ID3(path, translate=False, load_v1=False))

    assert not ln.plan_tags([result(path, "طرب")], replace=True).apply().failures
    after = id3.ID3(path, translate=False, load_v1=False)
    assert after.pop("TCON").text == ["طرب"] and after.pop("TXXX:LINERNOTES")
    assert (after.version, dict(after), after.unknown_frames) == ((2, 3, 0), before, [private])
    assert path.read_bytes().endswith(old[:-1] + b"\xff")
    ln.plan_undo().apply()
    assert genres(path) == ["Jazz"]
    assert dict(id3.ID3(path, translate=False, load_v1=False)) == before


def test_files_that_cannot_take_the_tag_stay_whole_and_the_rest_go_on(tmp_path):
    au, locked, numeric, good = (write_audio(tmp_path / n) for n in ("a.au", "a.flac", "a.mp3", "a.ogg"))
    locked.chmod(0o444)
    cut = write_audio(tmp_path / "s16.wav")
    cut.write_bytes(cut.read_bytes()[:30])
    before = {path: path.read_bytes() for path in (au, locked, numeric, cut)}
    results = [
        result(au, "x"),
        result(locked, "x"),
        result(numeric, "80"),
        result(cut, "x"),
        result(good, "80"),
    ]
    written = ln.plan_tags(results).apply()
    assert set(written.failures) == set(map(str, before))
    assert "read-only" in written.failures[str(locked)]
    assert "80 back as Folk" in written.failures[str(numeric)]
    assert {path: path.read_bytes() for path in before} == before
    assert genres(good) == ["80"]
    assert not list(tmp_path.glob(".*"))


def test_a_copy_whose_audio_differs_is_never_used(tmp_path, monkeypatch):
    path, store = write_audio(tmp_path / "a.flac"), embedding._write

    def careless(copy, *arguments):
        store(copy, *arguments)
        os.truncate(copy, os.path.getsize(copy) - 100)

    monkeypatch.setattr(embedding, "_write", careless)
    written = ln.plan_tags([result(path, "rock")]).apply()
    assert "would disturb its audio" in written.failures[str(path)]
    assert (genres(path), written.record) == ([], None)


def test_a_link_stays_a_link_and_its_file_is_written_once(tmp_path):
    path, link = write_audio(tmp_path / "a.flac"), tmp_path / "link.flac"
    link.symlink_to(path)
    written = ln.plan_tags([result(link, "rock"), result(path, "rock")]).apply()
    assert (len(written.changes), written.failures, link.is_symlink()) == (1, {}, True)


def test_later_edits_survive_both_writing_and_undoing(tmp_path):
    first, second = song(tmp_path / "a.flac"), song(tmp_path / "a.ogg")
    plan = ln.plan_tags([result(first, "rock"), result(second, "rock")])
    song(first, genre="Early")
    assert "edited after the preview" in plan.apply().failures[str(first)]
    song(second, genre="Late")
    assert ln.plan_undo().skipped == {str(second): "edited since"}


def test_each_undo_goes_one_run_further_back(tmp_path):
    path = song(tmp_path / "a.flac", genre="zero")
    for tag in ("one", "two"):
        record = ln.plan_tags([result(path, tag)], replace=True).apply().record
    with record.open("a") as file:
        file.write('{"path": "cut sho')
    for tag in ("one", "zero"):
        ln.plan_undo().apply()
        assert genres(path) == [tag]
    with pytest.raises(ln.LinernotesError, match="nothing to undo"):
        ln.plan_undo()
    with pytest.raises(ln.LinernotesError, match="not a record"):
        ln.plan_undo(__file__)


def test_nothing_is_written_without_a_record(tmp_path, monkeypatch):
    path = song(tmp_path / "a.flac")
    monkeypatch.setenv("LINERNOTES_UNDO", str(path / "not a folder"))
    assert "cannot keep the undo record" in ln.plan_tags([result(path, "x")]).apply().failures[str(path)]
    assert genres(path) == []


@pytest.mark.parametrize(
    ("settings", "cause"), [({"field": "title"}, "genre, mood"), ({"min_score": 60}, "0 to 1")]
)
def test_wrong_settings_are_refused(settings, cause):
    with pytest.raises(ln.LinernotesError, match=cause):
        ln.plan_tags([], **settings)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_killing_at_any_step_leaves_whole_files_and_a_record_that_undoes(tmp_path):
    paths = [song(tmp_path / "music" / kind, genre="old") for kind in ("a.mp3", "s16.wav", "a.flac")]
    originals = [path.read_bytes() for path in paths]
    sounds = [ln.Audio.load(path).fingerprint for path in paths]
    plan = ln.plan_tags([result(path, "long " * 500 + "tag") for path in paths], replace=True)
    steps, states = {"write", "writelines", "flush", "truncate", "sendfile", "fsync", "replace", "chmod"}, []

    def die_after(count):
        def watch(_frame, event, function):
            nonlocal count
            if event == "c_return" and function.__name__ in steps and not (count := count - 1):
                os.kill(os.getpid(), signal.SIGKILL)

        return watch

    for count in range(1, 500):
        if not (child := os.fork()):
            try:
                sys.setprofile(die_after(count))
                plan.apply()
            finally:
                os._exit(0)
        killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
        changed = [path.read_bytes() != original for path, original in zip(paths, originals)]
        for path, sound, change in zip(paths, sounds, plan.changes):
            if changed[paths.index(path)]:
                assert (genres(path), ln.Audio.load(path).fingerprint) == (change.after, sound)
        states.append(sum(changed))
        # The earliest kills come before there is a record.
        with pytest.raises(ln.LinernotesError, match="nothing to undo"):
            assert not ln.plan_undo().apply().failures
            ln.plan_undo()
        assert list(map(genres, paths)) == [["old"]] * 3
        assert sorted((tmp_path / "music").iterdir()) == sorted(paths)
        if not killed:
            break
        for path, original in zip(paths, originals):
            path.write_bytes(original)
    assert len(states) > 20
    assert set(states) == {0, 1, 2, 3}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("undoing", [False, True])
def test_running_again_removes_the_copy_that_a_killed_run_left(tmp_path, undoing):
    path = write_audio(tmp_path / "music" / "a.flac")
    plan = ln.plan_tags([result(path, "rock")])
    if undoing:
        plan = ln.plan_undo(plan.apply().record)
    if not (child := os.fork()):
        embedding._write = lambda copy, _: (copy.touch(), os._exit(0))
        plan.apply()
        os._exit(1)
    os.waitpid(child, 0)
    assert len(list(path.parent.iterdir())) == 2
    assert not plan.apply().failures
    assert (list(path.parent.iterdir()), genres(path)) == ([path], [] if undoing else ["rock"])
