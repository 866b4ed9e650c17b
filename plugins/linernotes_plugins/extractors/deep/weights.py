"""Finding pretrained weights, and naming the exact version that was found."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import attrs

import linernotes as ln

HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"


@attrs.frozen
class Located:
    """`source` is a name on the hub, with a commit as its `revision`, or an absolute path, with a digest."""

    source: str
    revision: str
    path: Path


def locate(source: str, revision: str = "", *, processor: bool = False) -> Located:
    """A file, a folder or a model on the Hugging Face Hub, which is downloaded once.

    With `processor`, the settings of the model's audio front end are fetched too.
    """
    given = Path(source).expanduser()
    # A model records absolute paths. On another machine, its weights can lie in the current folder.
    for path in (given, Path(given.name)) if given.is_absolute() and revision else (given,):
        if path.exists():
            return _local(path.absolute(), revision)
    if not HUB_NAME.fullmatch(source) or given.suffix in (".pth", ".pt"):
        remedy = f" Put them there, or in the current folder as '{given.name}'." if revision else ""
        raise ln.LinernotesError(f"There are no weights at {source}.{remedy}")
    return _download(source, revision or "main", processor)


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise ln.LinernotesError(
            f"{folder} is not a model's folder: it needs a valid {name} beside {WEIGHTS}."
        ) from error


def _local(path: Path, revision: str) -> Located:
    files = sorted([*path.glob("*.json"), *path.glob("*.safetensors")]) if path.is_dir() else [path]
    stamps = tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file())
    if not stamps:
        raise ln.LinernotesError(f"{path} holds no weights: expected config.json and {WEIGHTS} in it.")
    digest = _digest(stamps)
    if revision and revision != digest:
        raise ln.LinernotesError(
            f"The weights at {path} are not the recorded ones: their digest is {digest[:12]}, not "
            f"{revision[:12]}. Restore them, or train again."
        )
    return Located(str(path), digest, path)


@cache
def _digest(stamps: tuple[tuple[Path, int, int], ...]) -> str:
    digests = [ln.file_digest(file) for file, _, _ in stamps]
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


class TooLarge(ln.LinernotesError):
    """Someone else's model can name any weights."""


def check_size(size: int) -> None:
    if size > ln.limits.MAX_WEIGHTS_BYTES:
        raise TooLarge(
            f"The pretrained weights take {size / 2**30:.1f} GiB or more, and the limit is "
            f"{ln.limits.MAX_WEIGHTS_BYTES / 2**30:.0f} GiB."
        )


@cache
def _download(name: str, revision: str, processor: bool) -> Located:
    files: list[Path] = []

    def fetch(at: str, *choices: str) -> Path:
        files.append(_fetch(name, at, choices, sum(file.stat().st_size for file in files)))
        return files[-1]

    try:
        folder = fetch(revision, "config.json").parent
        # The hub's cache keeps each commit's files in a folder named after it.
        commit = folder.name
        if fetch(commit, WEIGHTS, INDEX).name == INDEX:
            for shard in sorted(set(read_config(folder, INDEX)["weight_map"].values())):
                fetch(commit, shard)
        if processor:
            fetch(commit, "preprocessor_config.json", "processor_config.json")
    except TooLarge:
        raise
    except Exception as error:
        raise ln.LinernotesError(
            f"Cannot get the weights '{name}' at revision {revision} ({error}). No folder has that name "
            f"either. Check the name and the connection, or download the files of "
            f"https://huggingface.co/{name} into a folder and name the folder instead. Only safetensors "
            "weights are read."
        ) from error
    return Located(name, commit, folder)


def _fetch(name: str, revision: str, choices: tuple[str, ...], so_far: int) -> Path:
    """The first of these files that the model has. A copy on disk spares the network."""
    from huggingface_hub import hf_hub_download

    for offline in (True, False):
        for file in choices:
            try:
                if not offline:
                    check_size(
                        so_far + hf_hub_download(name, file, revision=revision, dry_run=True).file_size
                    )
                return Path(hf_hub_download(name, file, revision=revision, local_files_only=offline))
            except TooLarge:
                raise
            except Exception as error:
                cause = error
    raise ln.LinernotesError(f"{choices[0]}: {type(cause).__name__}") from cause
