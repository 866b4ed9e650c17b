"""The pruned musicnn networks: their agreement with the makers' package, and their time beside PyTorch.

The makers' package needs an environment of its own:

    python3.11 -m venv ENV
    ENV/bin/pip install 'tensorflow-cpu==2.15.*' 'librosa==0.10.*' setuptools
    ENV/bin/pip install --no-deps musicnn-0.1.0-py3-none-any.whl
"""

import subprocess
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import torch
from scipy.special import expit, logit
from torch.nn import functional

import linernotes as ln
from common import cpu_seconds, emotify_files, parser, print_table
from linernotes_plugins.extractors.concepts import Concepts, patches, release, schema
from linernotes_plugins.extractors.concepts.checkpoint import read_checkpoint
from linernotes_plugins.extractors.concepts.weights import Weights

# The package repeats the first patch's hidden units for every later patch, so only those can be compared.
MAKERS = """
import sys, numpy
from musicnn.extractor import extractor
for clip in sys.argv[1:]:
    for network in ("msd", "mtt"):
        scores, _, layers = extractor(clip, model=network.upper() + "_musicnn", extract_features=True)
        numpy.savez(f"{clip}.{network}.npz", scores=scores, hidden=layers["penultimate"][0])
"""


class Unpruned:
    """A whole network in PyTorch."""

    def __init__(self, wheel, network):
        with zipfile.ZipFile(wheel) as archive:
            parts = (archive.read(f"musicnn/{network.upper()}_musicnn/{part}") for part in release.PARTS)
            tensors = read_checkpoint(*parts)
        # Subnormal weights would slow PyTorch down, through no fault of its own.
        self.tensors = {name: torch.tensor(np.where(abs(t) < 1e-15, 0, t)) for name, t in tensors.items()}
        for name, tensor in self.tensors.items():
            if tensor.ndim == 4:
                self.tensors[name] = tensor.permute(3, 2, 0, 1).contiguous()

    def parts(self, name, number, *parts):
        return [self.tensors[f"{name}_{number}".removesuffix("_0") + f"/{part}"] for part in parts]

    def normalised(self, x, number):
        parts = self.parts("batch_normalization", number, "moving_mean", "moving_variance", "gamma", "beta")
        return functional.batch_norm(x, *parts, eps=0.001)

    def convolved(self, x, k):
        """From patches by frames by bands or channels, to patches by frames by filters."""
        kernel, bias = self.parts("conv2d", k, "kernel", "bias")
        x = functional.pad(x, (0, 0, (kernel.shape[2] - 1) // 2, kernel.shape[2] // 2))
        if k < len(schema.FRONT):
            x = functional.conv2d(x[:, None], kernel, bias)
        else:
            x = functional.conv1d(x.mT, kernel[:, 0].mT, bias)[..., None]
        return self.normalised(x.relu_(), k + 1).amax(3).mT

    @torch.inference_mode()
    def __call__(self, batch):
        x = self.normalised(torch.from_numpy(batch)[:, None], 0)[:, 0]
        layers = [torch.cat([self.convolved(x, k) for k in range(5)], 2)]
        layers.append(self.convolved(layers[0], 5))
        for k in (6, 7):
            layers.append(layers[-1] + self.convolved(layers[-1], k))
        x = torch.cat(layers, 2)
        x = self.normalised(torch.stack([x.amax(1), x.mean(1)], 2).flatten(1), 9)
        x = self.normalised((x @ self.tensors["dense/kernel"] + self.tensors["dense/bias"]).relu(), 10)
        return (x @ self.tensors["dense_1/kernel"] + self.tensors["dense_1/bias"]).numpy()


def consecutive_patches(samples):
    """The patches that the makers' package cuts."""
    starts = range(0, 2 + len(samples) // patches.HOP - patches.FRAMES, patches.FRAMES)
    return np.stack([patches.log_mel(samples, start, patches.FRAMES) for start in starts])


def agreement(python, clips, networks):
    """For each network, the largest differences over all patches, from the same samples."""
    with TemporaryDirectory() as folder:
        files = [f"{folder}/{k}.wav" for k in range(len(clips))]
        for file, samples in zip(files, clips):
            soundfile.write(file, samples, patches.RATE, "FLOAT")
        done = subprocess.run([python, "-I", "-c", MAKERS, *files], capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr[-2000:])
        for name, network in networks.items():
            gaps = []
            for file, samples in zip(files, clips):
                logits, hidden = network(consecutive_patches(samples))
                theirs = dict(np.load(f"{file}.{name}.npz"))
                scores = theirs["scores"].astype(float)
                pairs = [(expit(logits), scores), (logits, logit(scores)), (hidden[0], theirs["hidden"])]
                gaps.append([np.abs(ours - makers).max() for ours, makers in pairs])
            yield [name, *(f"{gap:.1e}" for gap in np.max(gaps, axis=0))]


def timing(wheel, batches, networks):
    """PyTorch gets the better of a patch at a time and a clip at a time."""
    count, totals = np.mean([len(batch) for batch in batches]), np.zeros(2)
    for name, network in networks.items():
        peer = Unpruned(wheel, name)
        ours, outputs = cpu_seconds(network, batches)
        whole, expected = cpu_seconds(peer, batches)
        single, _ = cpu_seconds(lambda batch, peer=peer: [peer(patch[None]) for patch in batch], batches)
        gap = max(np.abs(logits - wanted).max() for (logits, _), wanted in zip(outputs, expected))
        totals += (times := np.array([ours, min(whole, single)]) * 1000 / count)
        yield [name, *times.tolist(), f"1/{times[1] / times[0]:.1f}", f"{gap:.1e}"]
    yield ["both", *totals.tolist(), f"1/{totals[1] / totals[0]:.1f}", ""]


def main():
    arguments = parser(__doc__.partition("\n")[0])
    arguments.add_argument("wheel", type=Path, help=release.WHEEL)
    arguments.add_argument("--makers", help="the Python of the environment with the makers' package")
    arguments.add_argument("--clips", type=int, default=20)
    given = arguments.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    networks = dict(zip(schema.NETWORKS, Weights.of(release.from_wheel(given.wheel)).networks))
    audio = [ln.Audio.load(file).at(patches.RATE) for file in emotify_files(given.data, given.clips)]
    clips = [each.levelled().samples * np.float32(patches.LEVEL / patches.LEVELLED) for each in audio]
    if given.makers:
        header = ["Largest difference from the makers' package", "Probability", "Logit", "Hidden unit"]
        print_table(header, agreement(given.makers, clips, networks))
    header = ["CPU ms a patch", "Pruned", "Unpruned in PyTorch", "Ratio", "Largest difference in a logit"]
    print_table(header, timing(given.wheel, list(map(consecutive_patches, clips)), networks))
    extractor = Concepts(weights=given.wheel)
    seconds, _ = cpu_seconds(lambda samples: extractor.extract(ln.Audio(samples, patches.RATE)), clips)
    print(f"\nThe extractor takes {seconds * 1000:.0f} ms for a clip, without decoding and resampling.")


if __name__ == "__main__":
    main()
