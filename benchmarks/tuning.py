"""A default 48-trial MLP search on 1260 rows of 640 columns, against a plain sequential PyTorch loop.

Each side is a whole process on the same cores, imports included. The table is made up: six classes, each of
three clusters in a latent space that the columns see through noise. Accuracy is on 3,000 further rows.
"""

import argparse
import json
import os
import resource
import sys

import numpy as np

ROWS, COLUMNS, CLASSES, TEST_ROWS = 1260, 640, 6, 3000


def made_up(seed):
    random = np.random.default_rng(seed)
    cluster = random.integers(3 * CLASSES, size=ROWS + TEST_ROWS)
    latent = 0.62 * random.normal(size=(3 * CLASSES, 32))[cluster] + random.normal(size=(len(cluster), 32))
    x = np.tanh(latent @ random.normal(size=(32, COLUMNS)) / 6) + random.normal(size=(len(cluster), COLUMNS))
    return x.astype(np.float32), cluster % CLASSES


def plain(x, y, seed, trials):
    """Random search with the paper's training rule, as one would first write it."""
    import torch
    from torch import nn

    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    x, y = torch.tensor((x - x[:ROWS].mean(0)) / x[:ROWS].std(0)), torch.tensor(y)
    cut = ROWS * 5 // 6

    def accuracy(network, rows):
        with torch.no_grad():
            return (network.eval()(x[rows]).argmax(1) == y[rows]).float().mean().item()

    def fit(rate, decay, dropout, width, layers, batch, epochs=25, patience=4):
        parts = []
        for inputs in [COLUMNS] + [width] * (layers - 1):
            parts += [nn.Linear(inputs, width), nn.BatchNorm1d(width), nn.GELU(), nn.Dropout(dropout)]
        network = nn.Sequential(*parts, nn.Linear(width, CLASSES))
        optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay)
        best, best_epoch, state = -1, 0, None
        for epoch in range(epochs):
            network.train()
            for rows in torch.randperm(cut).split(batch):
                optimizer.zero_grad()
                nn.functional.cross_entropy(network(x[rows]), y[rows]).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
            if (score := accuracy(network, slice(cut, ROWS))) > best:
                best, best_epoch, state = (
                    score,
                    epoch,
                    {k: v.clone() for k, v in network.state_dict().items()},
                )
            if epoch - best_epoch >= patience:
                break
        network.load_state_dict(state)
        return best, network

    candidates = [
        (
            10 ** random.uniform(-4.5, -2),
            10 ** random.uniform(-6, -2),
            random.uniform(0.05, 0.5),
            *(
                int(random.choice(options))
                for options in ([64, 128, 256, 384, 512], [1, 2, 3], [32, 64, 128])
            ),
        )
        for _ in range(trials)
    ]
    chosen = max(candidates, key=lambda candidate: fit(*candidate)[0])
    return accuracy(fit(*chosen, epochs=50, patience=7)[1], slice(ROWS, None))


def ours(x, y, seed, trials, optimizer, jobs, settings):
    import linernotes as ln

    settings = {f"{optimizer}.budget": trials} | settings
    pipeline = ln.Pipeline("plain", optimizer=optimizer, classifier="mlp", settings=settings)
    model = pipeline.fit(ln.Dataset.from_arrays(x[:ROWS], y[:ROWS]), seed=seed, jobs=jobs)
    tagged = model.tag(ln.Dataset.from_arrays(x[ROWS:], y[ROWS:]))
    return float(np.mean([row.tags[0] == str(k) for row, k in zip(tagged, y[ROWS:])]))


def one_side(arguments):
    seed = arguments.seeds[0]
    if arguments.side == "plain":
        accuracy = plain(*made_up(seed), seed, arguments.trials)
    else:
        settings = dict(pair.split("=") for pair in arguments.set)
        accuracy = ours(*made_up(seed), seed, arguments.trials, arguments.optimizer, arguments.jobs, settings)
    print(json.dumps(accuracy))


def main():
    from common import print_table, run

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--trials", type=int, default=48)
    parser.add_argument("--optimizer", default="pso")
    parser.add_argument(
        "--jobs", type=int, help="workers for ours, threads for the loop; all cores by default"
    )
    parser.add_argument("--set", action="append", default=[], help="a setting of ours, such as mlp.members=1")
    parser.add_argument("--side", choices=["plain", "ours"], help="run one side on one seed, in this process")
    arguments = parser.parse_args()
    if arguments.side:
        return one_side(arguments)

    def measured(side, seed):
        threads = {"OMP_NUM_THREADS": str(arguments.jobs or len(os.sched_getaffinity(0)))}
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        usage = run(sys.executable, __file__, *sys.argv[1:], "--side", side, "--seeds", seed, env=threads)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return [usage.seconds, cpu, usage.megabytes, json.loads(usage.output)]

    results = {"plain": [], "ours": []}

    def rows():
        for seed in arguments.seeds:
            for side, found in results.items():
                found.append(measured(side, seed))
                yield [side, seed, *found[-1]]
        for side, found in results.items():
            yield [side, "mean", *np.mean(found, axis=0).tolist()]

    print_table(["Side", "Seed", "Wall s", "CPU s", "Peak MB", "Held-out accuracy"], rows())
    wall, cpu = (np.mean(results["ours"], axis=0) / np.mean(results["plain"], axis=0))[:2]
    print(f"\nOurs takes {wall:.2f} of the loop's wall time and {cpu:.2f} of its CPU time.")


if __name__ == "__main__":
    main()
