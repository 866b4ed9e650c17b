"""`linernotes demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import linernotes as ln
from linernotes.cli.display import say
from linernotes.cli.tag import say_result
from linernotes.cli.train import say_training

MARKER = "SYNTHETIC.txt"


def demo(
    run: ln.RunOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to work in.")] = Path(
        "linernotes-demo"
    ),
) -> None:
    """Make a small synthetic collection, then train, tag, explain and write a report."""
    from linernotes.audio.synthetic import STYLES, write_collection

    if output.exists() and not (output / MARKER).exists() and (output.is_file() or any(output.iterdir())):
        raise ln.LinernotesError(f"{output} holds other files. Name a new folder with -o.")
    output.mkdir(parents=True, exist_ok=True)
    (output / MARKER).write_text("`linernotes demo` made this music, and overwrites this folder's files.\n")
    styles = ", ".join(style.name for style in STYLES)
    say(f"Making synthetic music in {len(STYLES)} styles ({styles}) in {output}.")
    say("It is far easier to tell apart than real music, so expect lower scores on yours.", "")
    labels = write_collection(output)
    say(f"$ linernotes train {labels} --target genre -o {output / 'demo.liner'}", "")
    model = ln.train("default", ln.Dataset.load(labels, target="genre"), **run)
    model.save(output / "demo.liner", force=True)
    say_training(model)
    say(f"$ linernotes tag {output / 'demo.liner'} {output / 'new'} --explain", "")
    for result in model.stream(output / "new", explain=True, **run):
        say_result(result)
    say(f"$ linernotes report {output / 'demo.liner'} -o {output / 'demo.html'}", "")
    model.report(output / "demo.html", force=True)
    say(f"Open {output / 'demo.html'} in a browser to see the report.")
