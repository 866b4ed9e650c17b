"""What the plugins that train a network share. It imports torch, so import it inside a function."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, TypeVar

import attrs
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

import linernotes as ln

Network = TypeVar("Network", bound=torch.nn.Module)


def pick_device(wanted: str = "auto") -> torch.device:
    """The named device. "auto" is a CUDA GPU where there is one, else the CPU."""
    if wanted == "auto":
        wanted = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=wanted).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ln.LinernotesError(f"PyTorch cannot use the device '{wanted}'. Use 'auto' or 'cpu'.") from error


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """Sums split between threads round differently, so only one thread gives the same bits at any `jobs`."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, threads: int = 1) -> Iterator[None]:
    """Seed torch and limit its threads, then give the caller both back as they were."""
    with limited_threads(threads), torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def tag_loss(logits: torch.Tensor, y: torch.Tensor, task: ln.Task, smoothing: float = 0.0) -> torch.Tensor:
    """The task's mean loss against a float matrix of rows by tags. `smoothing` applies to tags only."""
    if task.numeric:
        return torch.nn.functional.mse_loss(logits, y) / 2
    if task.exclusive:
        return torch.nn.functional.cross_entropy(logits, y, label_smoothing=smoothing)
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, y * (1 - smoothing) + smoothing / 2)


def batches(rows: int, size: int, random: np.random.Generator) -> list[ln.Array]:
    """Shuffled row positions. A last batch of one row, on which BatchNorm fails, joins the one before."""
    return np.split(random.permutation(rows), range(size, rows - 1, size))


class Stepper(Protocol):
    """What `train` needs of an optimizer."""

    def zero_grad(self) -> None: ...

    def step(self) -> object: ...


@attrs.frozen
class History:
    """Each epoch's mean training loss and validation score, and the epoch that was kept, counted from 1."""

    losses: list[float]
    scores: list[float]
    best_epoch: int


def train(
    network: torch.nn.Module,
    optimizer: Stepper,
    loss: Callable[[ln.Array], torch.Tensor],
    *,
    rows: int,
    batch_size: int,
    epochs: int,
    seed: int,
    validate: Callable[[], float] | None = None,
    patience: int = 10,
    after_epoch: Callable[[list[float]], bool | None] | None = None,
) -> History:
    """Minimise `loss(row positions)`, and leave the network in evaluation mode.

    With `validate` (higher is better), stop after `patience` epochs without a gain and restore the best
    epoch. `after_epoch` gets the scores so far; it may step a schedule, and ends training by returning True.
    """
    random = np.random.default_rng(seed)
    losses: list[float] = []
    scores: list[float] = []
    best_epoch, best_state = 0, None
    for epoch in range(1, epochs + 1):
        network.train()
        total: torch.Tensor | float = 0.0
        for batch in batches(rows, batch_size, random):
            optimizer.zero_grad()
            value = loss(batch)
            value.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            total = total + value.detach() * len(batch)
        network.eval()
        if not math.isfinite(total):
            if best_state is None:
                raise ln.LinernotesError("Training diverged. Lower the learning rate.")
            break
        losses.append(float(total) / rows)
        if validate is None:
            best_epoch = epoch
        else:
            with torch.no_grad():
                scores.append(validate())
            if best_state is None or scores[-1] > scores[best_epoch - 1]:
                best_epoch = epoch
                best_state = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        if (after_epoch and after_epoch(scores)) or epoch - best_epoch >= patience:
            break
    if best_state is not None:
        network.load_state_dict(best_state)
    return History(losses, scores, best_epoch)


def save_network(network: torch.nn.Module, folder: Path, name: str = "network") -> None:
    """Write the weights to `<name>.safetensors` in the folder."""
    state = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in network.state_dict().items()}
    save_file(state, folder / f"{name}.safetensors")


def load_network(build: Callable[[], Network], folder: Path, name: str = "network") -> Network:
    """The network that `build` makes, with the saved weights, on the CPU and in evaluation mode.

    It is built without storage, so sizes read from a stranger's file allocate no more than the file holds.
    Every tensor that the network needs must therefore be a parameter or a persistent buffer.
    """
    try:
        with torch.device("meta"):
            network = build()
        # Copied, as the file is mapped and its folder is about to be deleted.
        state = {key: tensor.clone() for key, tensor in load_file(folder / f"{name}.safetensors").items()}
        network.load_state_dict(state, assign=True)
    except (RuntimeError, SafetensorError, OSError) as error:
        raise ln.ModelFileError(f"The weights in {name}.safetensors are damaged. Train again.") from error
    return network.eval()
