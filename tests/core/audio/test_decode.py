import os
import tracemalloc
import wave

import mediafile
import numpy as np
import pytest

import linernotes as ln
from audio_files import FORMATS, LOSSY, likeness, music, write_audio
from linernotes.audio import decode
from linernotes.audio.files import audio_files
from linernotes.base import limits


def heard(path):
    return ln.Audio.load(path).at(48000).samples


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_decodes_whatever_its_extension(tmp_path, kind):
    path = write_audio(tmp_path / kind.upper(), kind)
    samples = heard(path)
    if kind in LOSSY:
        assert likeness(samples, music()) > 0.95
    else:
        assert np.array_equal(samples, music())
    wrong = path.rename(tmp_path / ("song.wav" if kind == "a.mp3" else "song.mp3"))
    assert np.array_equal(heard(wrong), samples)


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 96000, 192000])
def test_every_rate_gives_the_same_music(tmp_path, rate):
    path = write_audio(tmp_path / "s24.wav", rate=rate)
    assert ln.Audio.load(path).duration == pytest.approx(3, abs=0.001)
    assert likeness(heard(path), music()) > 0.97


@pytest.mark.parametrize("gains", [[1, 1], [1, -1], [1, 0], [1, 1, 1, 0, 1, 1], [1] * 8])
@pytest.mark.parametrize("kind", ["s16.wav", "a.flac"])
def test_channels_are_mixed_and_never_cancel(tmp_path, kind, gains):
    path = write_audio(tmp_path / kind, samples=np.outer(gains, music()))
    assert heard(path) == pytest.approx(np.abs(gains).mean() * music(), abs=1e-6)


def test_the_first_audio_stream_of_a_video_is_heard(tmp_path):
    path = write_audio(tmp_path / "film.mp4", ("mp4", "aac"), second=music(1), video=True)
    assert likeness(heard(path), music()) > 0.95


@pytest.mark.parametrize("kind", ["a.mp3", "a.flac", "a.m4a", "a.ogg"])
def test_damaged_cover_art_and_trailing_junk_are_ignored(tmp_path, kind):
    path = write_audio(tmp_path / kind)
    clean, file = heard(path), mediafile.MediaFile(path)
    file.images = [mediafile.Image(b"\x89PNG\r\n\x1a\n" + b"broken" * 50)]
    file.save()
    assert np.array_equal(heard(path), clean)
    path.write_bytes(path.read_bytes() + np.random.default_rng(0).bytes(3000))
    assert likeness(heard(path), clean) > 0.97


@pytest.mark.parametrize("kind", ["a.mp3", "a.flac", "a.m4a", "a.opus"])
def test_bad_frames_in_the_middle_cost_only_themselves(tmp_path, kind):
    path = write_audio(tmp_path / kind, samples=music(seconds=6))
    clean, data = heard(path), bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 600] = np.random.default_rng(0).bytes(600)
    path.write_bytes(data)
    samples = heard(path)
    assert len(samples) > 4.5 * 48000
    assert likeness(samples[-48000:], clean[-48000:]) > 0.9
    assert np.abs(samples).max() < 10


def test_joined_files_of_two_rates_keep_their_length(tmp_path):
    first = write_audio(tmp_path / "a.mp3", rate=44100).read_bytes()
    second = write_audio(tmp_path / "a.mp3", samples=[music(rate=22050)] * 2, rate=22050).read_bytes()
    (tmp_path / "a.mp3").write_bytes(first + second)
    assert ln.Audio.load(tmp_path / "a.mp3").duration == pytest.approx(6, abs=0.3)


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    samples = music().copy()
    samples[[5, 9]] = np.nan, np.inf
    assert np.array_equal(
        heard(write_audio(tmp_path / "float.wav", samples=samples)), np.nan_to_num(samples, posinf=0)
    )


def test_three_hours_are_heard_in_excerpts_from_all_over_in_bounded_memory(tmp_path):
    with wave.open(str(tmp_path / "mix.wav"), "wb") as file:
        file.setparams((1, 1, 4000, 0, "NONE", ""))
        for minute in range(180):
            file.writeframes(bytes([128, 129 + minute // 2]) * 120_000)
    tracemalloc.start()
    audio = ln.Audio.load(tmp_path / "mix.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (audio.file_seconds, audio.excerpts, audio.duration) == (10_800, 12, 360)
    assert audio.samples[[1, -1]] * 128 == pytest.approx([1, 89])
    assert peak < 0.15 * 10_800 * 4000 * 4


@pytest.mark.parametrize("kind", ["s16.wav", "a.mp3", "a.flac", "a.m4a", "a.opus"])
def test_a_file_past_the_limit_is_refused_without_being_decoded(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_AUDIO_HOURS", 2 / 3600)
    monkeypatch.delattr(decode, "_planes")
    with pytest.raises(ln.AudioError, match="longer than the limit"):
        ln.Audio.load(write_audio(tmp_path / kind))


def test_the_limit_goes_by_the_audio_and_not_by_its_header(tmp_path, monkeypatch):
    path = write_audio(tmp_path / "a.flac")
    data = path.read_bytes()
    # These bytes hold the number of samples: here 24.8 hours' worth, and then "unknown".
    path.write_bytes(data[:22] + b"\xff" * 4 + data[26:])
    assert ln.Audio.load(path).duration == 3
    path.write_bytes(data[:22] + bytes(4) + data[26:])
    monkeypatch.setattr(limits, "MAX_AUDIO_HOURS", 2 / 3600)
    with pytest.raises(ln.AudioError, match="longer than the limit"):
        ln.Audio.load(path)


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\na.mp3\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile a.mp3\n",
    ],
)
def test_a_playlist_in_disguise_opens_no_other_file(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "a.mp3")
    for name in ("list.m3u8", "list.mp3"):
        (tmp_path / name).write_text(text)
        with pytest.raises(ln.AudioError):
            ln.Audio.load(name)


def test_a_pipe_is_refused_without_being_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    with pytest.raises(ln.AudioError, match="not a regular file"):
        ln.Audio.load(tmp_path / "pipe.wav")


def test_a_folder_yields_its_music_and_passes_over_the_rest(tmp_path):
    wanted = ["...Baby.MP3", "deep/no extension", "deep/wrong.dat"]
    for name in [*wanted, "._song.mp3", ".trash/old.mp3", "__MACOSX/song.mp3"]:
        write_audio(tmp_path / name, "a.mp3")
    for name in (".DS_Store", "list.m3u", "album.cue", "notes.txt"):
        (tmp_path / name).write_text('FILE "song.mp3" MP3\n')
    (tmp_path / "cover.jpg").write_bytes(b"\xff\xd8\xff\xe0" + bytes(300))
    for link, target in {
        "deep/up": "..",
        "deep/out": "../..",
        "self": "self",
        "self.mp3": "self.mp3",
    }.items():
        (tmp_path / link).symlink_to(target)
    assert list(audio_files(str(tmp_path))) == [str(tmp_path / name) for name in wanted]
