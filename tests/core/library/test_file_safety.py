"""What a file has besides its bytes, and disks that misbehave."""

import ctypes
import errno
import os
from types import SimpleNamespace

import pytest

import linernotes as ln
from audio_files import write_audio
from linernotes.audio.embedded.fields import read_fields
from linernotes.base import atomic
from linernotes.library import records


def plan(paths, tag="rock", target=(), **options):
    results = [
        ln.Tagged(path=str(p), file=str(p), tags=[tag], scores={tag: 0.9}, target=target) for p in paths
    ]
    return ln.plan_tags(results, **options)


def genre(path):
    return read_fields(str(path)).get("genre")


def test_a_file_with_other_hard_links_is_named_and_left(tmp_path):
    os.link(path := write_audio(tmp_path / "a.flac"), tmp_path / "b.flac")
    assert "--break-links" in plan([path]).apply().failures[str(path)] and not genre(path)
    plan([path], break_links=True).apply()
    assert (genre(path), genre(tmp_path / "b.flac")) == (["rock"], None)


def test_extended_attributes_survive(tmp_path):
    try:
        os.setxattr(path := write_audio(tmp_path / "a.flac"), "user.xdg.tags", b"red")
    except (AttributeError, OSError):
        pytest.skip("this disk has no extended attributes")
    plan([path]).apply()
    assert (genre(path), os.getxattr(path, "user.xdg.tags")) == (["rock"], b"red")


def test_macos_and_windows_are_asked_to_carry_over_what_the_file_had(tmp_path, monkeypatch):
    """Their system calls are stood in for."""
    old, new, calls = tmp_path / "old", tmp_path / "new", []
    old.touch(), new.touch()
    system = SimpleNamespace(
        copyfile=lambda *a: calls.append(a), ReplaceFileW=lambda *a: calls.append(a) or 1
    )
    monkeypatch.setattr(ctypes, "CDLL", lambda _: system)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=system), raising=False)
    assert [atomic._take_over(new, old, name) for name in ("darwin", "win32")] == [False, True]
    assert calls == [(bytes(old), bytes(new), None, 5), (str(old), str(new), None, 2, None, None)]


def test_a_share_that_refuses_chmod_and_utime_is_written_and_undone(tmp_path, monkeypatch):
    before = (path := write_audio(tmp_path / "a.flac")).read_bytes()

    def refuse(*_, **__):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    for name in ("chmod", "utime", "chown"):
        monkeypatch.setattr(os, name, refuse)
    assert not plan([path]).apply().failures and genre(path) == ["rock"]
    assert not ln.plan_undo().apply().failures and path.read_bytes() == before


def test_a_disk_that_is_full_for_a_moment_costs_one_file(tmp_path, monkeypatch):
    paths, append = [write_audio(tmp_path / f"{k}.flac", "a.flac") for k in range(3)], records.append

    def torn(record, change):
        append(record, change)
        if change.path == str(paths[1]):
            os.truncate(record, record.stat().st_size - 40)
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(records, "append", torn)
    assert list(plan(paths).apply().failures) == [str(paths[1])]
    assert len(ln.plan_undo().apply().changes) == 2 and list(map(genre, paths)) == [None] * 3


def test_a_song_that_is_away_blocks_nothing_and_is_undone_when_it_is_back(tmp_path):
    early, late, away = (write_audio(tmp_path / f"{k}.flac", "a.flac") for k in range(3))
    plan([early]).apply()
    record = plan([late, away]).apply().record
    away.rename(tmp_path / "elsewhere")
    assert list(ln.plan_undo().apply().failures) == [str(away)]
    assert [change.path for change in ln.plan_undo().apply().changes] == [str(early)]
    (tmp_path / "elsewhere").rename(away)
    assert ln.plan_undo(record).changes == ln.plan_undo().apply().changes != []
    assert list(map(genre, (early, late, away))) == [None] * 3


@pytest.mark.parametrize(
    ("target", "field"),
    [((), "genre"), (("Moods",), "mood"), (("track_genre",), "genre"), (("mood_sad", "mood_calm"), "mood")],
)
def test_the_field_follows_the_target(tmp_path, target, field):
    assert plan([write_audio(tmp_path / "a.flac")], target=target).changes[0].field == field


def test_a_target_that_is_no_field_needs_one_named(collection, tmp_path, command):
    song = write_audio(tmp_path / "a.flac")
    for name in ("mood", "energy level"):
        (tmp_path / "labels.csv").write_text(collection.read_text().replace("genre", name, 1))
        command(
            "train",
            tmp_path / "labels.csv",
            "--audio",
            collection.parent,
            "--pipeline",
            "fast",
            "-o",
            tmp_path / "m",
        )
        done = command("tag", tmp_path / "m", song, "--write", "--yes", "--min-score", 0)
        assert list(read_fields(str(song))) == ["mood"]
    assert (done.status, "energy level" in done.err, "--field" in done.err) == (2, True, True)
