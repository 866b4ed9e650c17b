import numpy as np
import pytest

import linernotes as ln
from linernotes.audio.synthetic import write_wav
from linernotes.testing import check_extractor
from linernotes_plugins.extractors.harmony import Chord, Harmony, functions, parse_chord, read_lab
from progressions import PROGRESSIONS, RATE, TIMBRES, in_key, render, share_right


def chords(text, shift=0):
    found = map(parse_chord, text.split())
    return [chord and Chord((chord.root + shift) % 12, chord.quality) for chord in found]


def nonzero(shares):
    return {name: value for name, value in shares.items() if value}


def write_lab(path, text):
    path.write_text("".join(f"{2 * k} {2 * k + 2} {label}\n" for k, label in enumerate(text.split())))


@pytest.fixture
def song(tmp_path):
    write_wav(tmp_path / "song.wav", render(chords("C F C F C F"))[0].samples)
    return tmp_path / "song.wav"


def test_contract():
    check_extractor("harmony")
    assert len(Harmony().features()) == 32


@pytest.mark.parametrize("key", range(12))
@pytest.mark.parametrize("name", PROGRESSIONS)
def test_recognises_a_progression_in_every_key(name, key):
    true = in_key(name, key)
    audio, ends = render(true, list(TIMBRES)[key % 4], seed=key)
    spans = Harmony().chords(audio)
    assert [span.chord for span in spans] == true
    assert share_right(spans, true, ends) > 0.9
    assert Harmony().extract(audio) == Harmony().shares(Chord(*chord) for chord in true)


def test_recognises_a_band_that_is_out_of_tune():
    shares = []
    for key in range(12):
        true = in_key(list(PROGRESSIONS)[key % 3], key)
        audio, ends = render(true, list(TIMBRES)[key % 4], "band", seed=key)
        shares.append(share_right(Harmony().chords(audio), true, ends))
    assert np.mean(shares) > 0.9


def test_smoothing_holds_chords():
    audio, _ = render(in_key("pop", 0), style="band")
    counts = [len(Harmony(smoothing=smoothing).chords(audio)) for smoothing in (0, 0.1, 10)]
    assert counts[0] > counts[1] > counts[2] == 1


def test_a_rest_is_no_chord_and_the_level_does_not_matter():
    first, second = (render(chords(name))[0].samples for name in ("G", "C"))
    samples = np.concatenate([first, np.zeros(2 * RATE), second])
    for gain in (1, 1e-3):
        spans = Harmony().chords(ln.Audio(gain * samples, RATE))
        assert [span.chord for span in spans] == chords("G N C")


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_noise_have_missing_values(level):
    audio = ln.Audio(np.random.default_rng(0).normal(0, level, 10 * RATE), RATE)
    assert np.isnan(Harmony().prepare(audio)["values"]).all()


def test_one_second_of_one_chord_has_no_functions():
    audio = ln.Audio(render(chords("Am"))[0].samples[:RATE], RATE)
    assert set(Harmony().extract(audio).values()) == {0}


@pytest.mark.parametrize(
    ("progression", "expected"),
    [
        ("G C", "glob tonic"),
        ("E7 Am", "glob tonic"),
        ("Dm7 G7 Cmaj7", "dom glob tonic"),
        ("C F C", "glob sub other"),
        ("Dm C", "sub other"),
        ("Em C", "dom tonic"),
        ("Bdim C", "dom tonic"),
        ("Bb C", "dom tonic"),
        ("F Am", "sub other"),
        ("F A", "other other"),
        ("Am C", "other other"),
        ("G Caug", "other other"),
    ],
)
def test_functions_are_the_same_in_every_key(progression, expected):
    assert {" ".join(functions(chords(progression, key))) for key in range(12)} == {expected}


def test_shares_are_of_chords_pairs_and_triples():
    # The functions are glob, sub, glob, dom, tonic.
    played = chords("C C F C C7 F G")
    sequences = dict.fromkeys(("glob_sub", "glob_dom", "dom_tonic"), 1 / 4)
    sequences |= dict.fromkeys(("glob_sub_glob", "glob_dom_tonic"), 1 / 3)
    assert nonzero(Harmony().shares(played)) == {"dom": 3 / 5, "sub": 1 / 5} | sequences
    assert nonzero(Harmony(major_dominants=False).shares(played)) == {"dom": 1 / 5, "sub": 1 / 5} | sequences
    assert nonzero(Harmony().shares(chords("G N C"))) == {}


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Db:min7/b3", "C#:min7"),
        ("Cb", "B:maj"),
        ("Am", "A:min"),
        ("G:9", "G:7"),
        ("E:7(#9)", "E:7"),
        ("C:(1,b3,5,b7)", "C:min7"),
        ("Bm7b5", "B:hdim7"),
        ("X", "None"),
    ],
)
def test_labels(label, name):
    assert str(parse_chord(label)) == name


def test_the_cache_follows_the_lab_file(song):
    def features(extractor="harmony"):
        return nonzero(ln.extract([song], [extractor], jobs=1).iloc[0, 1:].to_dict())

    heard = features()
    assert heard["harmony.glob_sub_glob"] == 0.5
    write_lab(song.with_suffix(".lab"), "Em C")
    assert features() == {"harmony.dom": 0.5, "harmony.dom_tonic": 1}
    write_lab(song.with_suffix(".lab"), "Dm C N")
    assert features() == {"harmony.sub": 0.5}
    assert features(Harmony(source="audio")) == heard
    song.with_suffix(".lab").unlink()
    assert features() == heard
    with pytest.raises(ln.LinernotesError, match=r"no \.lab file"):
        features(Harmony(source="lab"))


def test_a_segment_gets_its_own_part_of_the_lab_file(song):
    write_lab(song.with_suffix(".lab"), "Em C Dm G")
    second = ln.Audio.load(song).segments(4)[1]
    assert [span.chord for span in Harmony().chords(second)] == chords("Dm G")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lab_files_from_other_programs(tmp_path, encoding):
    (tmp_path / "a.lab").write_bytes("# chords\r\n1.5\t3\tC:maj\r\n\r\n0 1.5 G\r\n".encode(encoding))
    assert read_lab(tmp_path / "a.lab") == [(0, 1.5, (7, "maj")), (1.5, 3, (0, "maj"))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"0 1 C\n1 2 verse\n", "line 2: 'verse' is not a chord"),
        (b"0 C\n", "line 1: expected a start"),
        (b"2 1 C\n", "cannot last"),
        (b"nan 1 C\n", "cannot last"),
        (b"\x00\xff\x80", "line 1"),
        (b"", "holds no chords"),
    ],
)
def test_a_bad_lab_file_names_its_fault(song, content, message):
    song.with_suffix(".lab").write_bytes(content)
    with pytest.raises(ln.AudioError, match=message):
        Harmony().extract(ln.Audio.load(song))
