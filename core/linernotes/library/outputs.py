"""Results and features as files. A relative path in one of them leads from that file's own folder."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linernotes.base.errors import LinernotesError
from linernotes.base.guard import check_output, check_suffix, writing
from linernotes.library import sheets
from linernotes.model.tagged import Tagged

if TYPE_CHECKING:
    import pandas as pd

RESULT_SUFFIXES = (".csv", ".json", ".jsonl", ".parquet", ".xlsx", ".m3u", ".m3u8")
FEATURE_SUFFIXES = (".csv", ".parquet", ".arff")
WRITERS = {
    ".csv": sheets.write_csv,
    ".parquet": sheets.write_parquet,
    ".xlsx": sheets.write_xlsx,
    ".arff": sheets.write_arff,
}


def check_results(path: str | os.PathLike[str], tags: Sequence[str], force: bool) -> None:
    """Refuse now what `write_results` would refuse."""
    playlists = check_suffix(path, RESULT_SUFFIXES) in (".m3u", ".m3u8")
    for each in _playlists(Path(path), tags).values() if playlists else [Path(path)]:
        check_output(each, force=force)


def write_results(
    results: Iterable[Tagged], path: str | os.PathLike[str], tags: Sequence[str], *, force: bool = False
) -> None:
    """Write results as they come, in the format of the suffix. `tags` are the model's.

    `lists.m3u` stands for one playlist for each tag: `lists-rock.m3u` and so on. A file that
    linernotes did not write, or that was edited since, is replaced only with `force`.
    """
    suffix, folder = check_suffix(path, RESULT_SUFFIXES), Path(path).absolute().parent
    if suffix in (".m3u", ".m3u8"):
        _write_playlists(iter(results), Path(path).absolute(), tags, force)
        return
    with writing(path, force=force) as temporary:
        if suffix in WRITERS:
            WRITERS[suffix](temporary, *_table(iter(results), tags, folder))
        else:
            _write_json(temporary, results, array=suffix == ".json")


def _write_json(path: Path, results: Iterable[Tagged], *, array: bool) -> None:
    lines = (json.dumps(result.to_dict()) + "\n" for result in results)
    with path.open("w", encoding="utf-8") as file:
        if array:
            lines = (("," if number else " ") + line for number, line in enumerate(lines))
        file.writelines(chain(["[\n"], lines, ["]\n"]) if array else lines)


def write_features(frame: "pd.DataFrame", path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write a table of `path` and feature columns, in the format of the suffix. `force` is as for results."""
    suffix, folder = check_suffix(path, FEATURE_SUFFIXES), Path(path).absolute().parent
    # Names from a label file lead from that file, so `extract` says where they are.
    elsewhere = frame.attrs.get("files", {})
    files = ((name, elsewhere.get(name, name)) for name in frame["path"])
    names = [_leading_from(folder, name, file) if os.path.lexists(file) else name for name, file in files]
    values = frame.drop(columns="path")
    columns: dict[str, type] = {"path": str, **dict.fromkeys(map(str, values.columns), float)}
    rows = ([name, *row.tolist()] for name, row in zip(names, values.to_numpy(float)))
    with writing(path, force=force) as temporary:
        WRITERS[suffix](temporary, columns, rows)


def _leading_from(folder: Path, given: str, file: str) -> str:
    """The path by which a file in `folder` finds `file`. One that was given as absolute stays so."""
    if os.path.isabs(given):
        return file
    home, name = os.path.split(file)
    try:
        path = os.path.relpath(file, folder)
        # Going up from a linked folder leads somewhere else than its name suggests.
        if os.path.realpath(folder / os.path.dirname(path)) != os.path.realpath(home):
            return os.path.join(os.path.realpath(home), name)
    except ValueError:  # On another drive.
        return os.path.abspath(file)
    # With ./ in front, a name is no formula, comment or address, and is still the same file.
    return os.path.join(".", path) if re.match(r"[-=+@#'\s]|\w+:", path) else path


def _table(
    results: Iterator[Tagged], tags: Sequence[str], folder: Path
) -> tuple[sheets.Columns, sheets.Cells]:
    # The first track that succeeds shows whether there are reasons.
    first = []
    for result in results:
        first.append(result)
        if not result.error:
            break
    numeric = bool(first) and first[-1].values is not None
    # A person corrects `tags` or a value. Its twin under `guess` shows what the model had said.
    if numeric:
        answers = {f"{start}{name}": float for start in ("", "low: ", "high: ", "guess: ") for name in tags}
        columns: dict[str, type] = {"path": str, "checked": str, **answers}
    else:
        columns = {"path": str, "tags": str, "checked": str, "accepted": str, "guess": str}
        columns |= {f"score: {tag}": float for tag in tags}
    columns |= {"unfamiliar": bool, "analysed": str, "error": str}
    if first and first[-1].reasons is not None:
        columns["reasons"] = str

    def row(result: Tagged) -> list[Any]:
        reasons = (
            f"{tag}: " + "; ".join(f"{each.text} [{each.contribution:+.2f}]" for each in given)
            for tag, given in (result.reasons or {}).items()
        )
        cells: dict[str, Any] = {
            "path": _leading_from(folder, result.path, result.file) if result.file else result.path,
            "tags": ";".join(result.tags),
            "checked": "",
            "accepted": ";".join(result.accepted),
            "guess": ";".join(result.tags),
            "unfamiliar": None if result.error else result.unfamiliar,
            "analysed": result.analysed,
            "error": result.error,
            "reasons": " | ".join(reasons),
        }
        cells |= {f"score: {tag}": score for tag, score in result.scores.items()}
        for name, (low, high) in (result.intervals or {}).items():
            value = (result.values or {})[name]
            cells |= {name: value, f"low: {name}": low, f"high: {name}": high, f"guess: {name}": value}
        return list(map(cells.get, columns))

    return columns, map(row, chain(first, results))


def _write_playlists(results: Iterator[Tagged], path: Path, tags: Sequence[str], force: bool) -> None:
    with ExitStack() as stack:
        files = {
            tag: stack.enter_context(writing(own, force=force)) for tag, own in _playlists(path, tags).items()
        }
        for file in files.values():
            file.write_bytes(b"#EXTM3U\n")
        # There may be more tags than a process can have open files.
        while batch := list(islice(results, 1000)):
            lines = defaultdict(list)
            for result in batch:
                if result.values is not None:
                    raise LinernotesError(
                        "A playlist needs tags, and these results are numbers. Write a table."
                    )
                for tag in result.tags:
                    lines[tag].append(_playlist_line(result, path.parent))
            for tag, own in lines.items():
                with files[tag].open("ab") as playlist:
                    playlist.writelines(own)


def _playlists(path: Path, tags: Sequence[str]) -> dict[str, Path]:
    """A name for each tag's playlist that every file system accepts, and that no other tag has."""
    taken: dict[str, tuple[str, Path]] = {}
    for tag in tags:
        stem = name = re.sub(r'[\0-\x1f<>:"/\\|?*]', "_", tag).encode()[:120].decode(errors="ignore")
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem} ({number})"
        taken[name.casefold()] = tag, path.with_name(f"{path.stem}-{name}{path.suffix}")
    return dict(taken.values())


def _playlist_line(result: Tagged, folder: Path) -> bytes:
    if not result.file:
        raise LinernotesError("A playlist needs audio files, not a feature table. Write .csv or .jsonl.")
    line = _leading_from(folder, result.path, result.file)
    if len(line.splitlines()) > 1:
        line = Path(result.file).absolute().as_uri()
    return os.fsencode(line) + b"\n"
