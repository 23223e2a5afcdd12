"""Time sealseg beside its peers: python -m benchmarks [NAME...] [--scans FOLDER]."""

import importlib
import tempfile
from pathlib import Path

import click

from benchmarks.harness import Bench

NAMES = (
    "colors",
    "svm",
    "finding",
    "removing",
    "files",
    "recognizing",
    "grouping",
    "labeler",
    "batches",
    "scaling",
)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "--scans",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of real pages with masks named NAME.seal.png. Default: generated pages.",
)
def main(names: tuple[str, ...], scans: Path | None) -> None:
    """Run the named benchmarks, or all of them, and print the results as Markdown."""
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(Path(work), scans)
        for name in names or NAMES:
            print(f"\n### {name}\n\n| work | sealseg | peer | result |\n| --- | --- | --- | --- |")
            importlib.import_module(f"benchmarks.{name}").run(bench)


if __name__ == "__main__":
    main()
