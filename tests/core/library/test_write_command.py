import io

import mediafile
import pytest

from audio_files import write_audio


@pytest.fixture
def music(tmp_path):
    write_audio(tmp_path / "music" / "a.flac", tags={"genre": "[red]Mine\x1b[2J"})
    write_audio(tmp_path / "music" / "a.mp3")
    return tmp_path / "music"


@pytest.fixture
def write(command, model_file, music, monkeypatch):
    def run(*options, answer=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        return command("tag", model_file, music, "--jobs", 2, "--write", "--min-score", 0, *options)

    return run


def genres_in(folder):
    return [mediafile.MediaFile(folder / name).genre for name in ("a.flac", "a.mp3")]


@pytest.mark.parametrize(("answer", "status"), [("", 2), ("n\n", 0), ("\n", 0)])
def test_without_a_yes_there_is_only_a_preview(write, music, answer, status):
    before = genres_in(music)
    done = write("--replace", answer=answer)
    assert (done.status, genres_in(music)) == (status, before)
    assert r"a.flac: genre: [red]Mine\x1b[2J -> dance" in done.err


def test_writing_replacing_and_undoing(write, music, command):
    [mine, _] = genres_in(music)
    assert "--replace" in write(answer="y\n").err
    assert genres_in(music) == [mine, "dance"]
    assert "linernotes undo" in write("--replace", "--yes").err
    assert genres_in(music) == ["dance", "dance"]
    for expected in ([mine, "dance"], [mine, None]):
        assert (command("undo", "--yes").status, genres_in(music)) == (0, expected)
    assert command("undo").status == 2


def test_a_file_that_takes_no_tags_is_named(write, music):
    write_audio(music / "a.au")
    done = write("--yes")
    assert (done.status, genres_in(music)[1]) == (1, "dance")
    assert "a.au: its format holds no tags" in done.err


@pytest.mark.parametrize(
    ("options", "cause"), [(["--write", "--field", "gnere"], "'genre'"), (["-y"], "--write")]
)
def test_wrong_options_are_refused_before_the_model_is_read(command, options, cause):
    done = command("tag", "absent.liner", "a.wav", *options)
    assert (done.status, cause in done.err) == (2, True)
