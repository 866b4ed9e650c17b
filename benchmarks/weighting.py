"""SHAP-guided weighting on the GTZAN table.

`svm` sets each weighter in front of the SVM, on the given folds. `conditions` runs the paper's conditions
A to I on its five 70/15/15 partitions, with `plain` as B.
"""

import linernotes as ln
from common import parser, print_table
from linernotes_plugins.presets.shap_guided import CONDITIONS, OPTIMIZERS

SEEDS = (42, 52, 62, 72, 82)
WEIGHTERS = ("shap-bounded", "xgboost-importance", "shuffled", "shap-prune")
CONTRASTS = ("ED", "GE", "GC", "FC", "FH", "FI")


def against(found, name, baseline):
    if name == baseline:
        return [""] * 4
    change = found.difference(name, baseline)
    interval = " to ".join(f"{100 * end:+.1f}" for end in change["interval"])
    return [f"{100 * change['mean']:+.1f}", interval, f"{change['wins']} of {change['pairs']}", change["p"]]


def print_scores(found, baseline):
    print_table(
        ["Pipeline", "Accuracy (%)", f"Against {baseline}", "95% interval", "Wins", "p"],
        (
            [
                name,
                f"{100 * found.scores(name).mean():.1f} ± {100 * found.deviation(name):.1f}",
                *against(found, name, baseline),
            ]
            for name in found.evaluations
        ),
    )


def svm(data, arguments):
    pipelines = {
        name: ln.Pipeline(weighter=name, classifier="svm") for name in ("none", *arguments.weighters)
    }
    print_scores(ln.compare(pipelines, data, jobs=arguments.jobs), "none")


def conditions(data, arguments):
    pipelines = {"B": ln.Pipeline("plain")}
    for letter, preset in CONDITIONS.items():
        budgets = {f"{name}.budget": arguments.budget for name in OPTIMIZERS if preset.config["optimizer"]}
        pipelines[letter] = ln.Pipeline(preset.name, settings=budgets)
    found = ln.compare(
        dict(sorted(pipelines.items())), data, seeds=SEEDS, folds=(70, 15, 15), jobs=arguments.jobs
    )
    if arguments.output:
        found.save(arguments.output)
    print_scores(found, "A")
    print_table(
        ["Contrast", "Points", "95% interval", "Wins", "p"],
        ([" − ".join(pair), *against(found, *pair)] for pair in CONTRASTS),
    )


def main():
    parts = {"svm": svm, "conditions": conditions}
    options = parser(__doc__)
    options.add_argument("part", choices=parts)
    options.add_argument("--table", default="gtzan.csv")
    options.add_argument("--weighters", nargs="+", default=WEIGHTERS, help="for svm")
    options.add_argument("--budget", type=int, default=48, help="for conditions: each optimizer's trials")
    options.add_argument("--output", help="for conditions: a .html, .md or .json file for the whole result")
    options.add_argument("--jobs", type=int)
    arguments = options.parse_args()
    parts[arguments.part](
        ln.Dataset.load(arguments.data / "tables" / arguments.table, target="genre"), arguments
    )


if __name__ == "__main__":
    main()
