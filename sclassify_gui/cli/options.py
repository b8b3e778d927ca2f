"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from sclassify_gui.cli.terminal import job
from sclassify_gui.data.choices import SEARCH_HELP, SEARCHES

PATH = click.Path(path_type=Path, readable=False)
TAKE_MANY = ("--library", "--queries")


class ManyPaths(click.Command):
    """A command that lets `--library a b` stand for `--library a --library b`, as a shell glob needs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Repeat the option before each further path, and then parse as usual."""
        expanded: list[str] = []
        option = ""
        for arg in args:
            if arg.startswith("-"):
                option = arg.partition("=")[0]
            elif option in TAKE_MANY and expanded[-1] != option:
                expanded.append(option)
            expanded.append(arg)
        return super().parse_args(ctx, expanded)


def paths(name: str, required: bool, help_: str) -> Callable[[Any], Any]:
    """Return an option that takes any number of files or folders."""
    return click.option(name, type=PATH, multiple=True, required=required, metavar="PATH...", help=help_)


def labelling(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say where to read a library's families. The command gets them as one dict, `labelling`."""

    @click.option("--labels", type=PATH, metavar="TABLE", help="Families, where the headers do not give them.")
    @click.option(
        "--family-field", "field", metavar="NAME", help="The header word (such as 3), key or column with the family."
    )
    @click.option("--family-pattern", "pattern", metavar="REGEX", help="Its first group, or its match, is the family.")
    @click.option("--level", metavar="LEVEL", help="Of a hierarchy: a name such as fold or superfamily, or a depth.")
    @wraps(command)
    def wrapper(**given: Any) -> None:
        chosen = {name: given.pop(name) for name in ("labels", "field", "pattern", "level")}
        command(labelling=chosen, **given)

    return wrapper


def choice_help(helps: dict[str, str]) -> str:
    """Return an option's help text, given the help for each of its choices."""
    return " ".join(f"{choice}: {text}" for choice, text in helps.items())


cutoff = click.option(
    "--cutoff", default="auto", metavar="E", help="An e-value, auto, domains (0.1) or full-length (1e-30)."
)
min_confidence = click.option(
    "--min-confidence", default="auto", metavar="P", help="From 0 to 1: the least that the calibrated rule accepts."
)
tolerate = click.option(
    "--tolerate",
    default="auto",
    metavar="RATE",
    help="The mis-classification that auto aims at, such as 2%; else at most 5%.",
)
hits = click.option(
    "--hits",
    type=PATH,
    metavar="TABLE",
    help="Use a table from BLAST, DIAMOND, MMseqs2, SSEARCH or phmmer instead of searching.",
)
out_folder = click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder for the results.")
project = click.option("--project", type=PATH, metavar="FILE", help="Also save a project that the window opens.")
levels = click.option(
    "--levels", metavar="A,B,C", help="The depths, or the columns, of the family, superfamily and fold."
)
force = click.option(
    "--force", is_flag=True, help="Replace files that SClassify did not write or that have changed, but never an input."
)
max_identity = click.option(
    "--max-identity",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="SHARE",
    help="Hide relatives more identical than this, such as 0.4, when drawing curves.",
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="For samples and orders.")
threads = click.option("--threads", type=click.IntRange(1, 1024), metavar="N", help="[default: all cores]")
search = click.option("--search", type=click.Choice(SEARCHES), default=SEARCHES[0], help=choice_help(SEARCH_HELP))
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Search on this Dask cluster, such as tcp://host:8786.")
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor write prepared libraries and checkpoints.")


def for_a_search(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a search. The command gets `search`, `cache`, and a `job` to run in."""

    @search
    @threads
    @scheduler
    @no_cache
    @wraps(command)
    def wrapper(no_cache: bool, threads: int | None, scheduler: str | None, **given: Any) -> None:
        command(cache=not no_cache, job=job(threads, scheduler), **given)

    return wrapper


def for_a_library(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `classify` and `evaluate` share."""
    for option in reversed((cutoff, min_confidence, tolerate, labelling, hits, max_identity, seed, for_a_search)):
        command = option(command)
    return command
