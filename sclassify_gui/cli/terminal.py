"""Progress, warnings and errors on standard error."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

import click

from sclassify_gui.runtime.problems import InputError, Problem, counted, shortage

if TYPE_CHECKING:
    from sclassify_gui.runtime.monitor import Monitor

Job = AbstractContextManager["Monitor"]
PROBLEMS_SHOWN = 10
LOG_INTERVAL = 10.0  # seconds between progress lines, where there is no terminal to redraw


class BadInput(click.ClickException):
    """An error in what the user gave. It is printed as a sentence, with no traceback."""

    exit_code = 2


def say(message: str) -> None:
    """Print a message on standard error."""
    click.echo(message, err=True)


def warn(sentences: Sequence[str]) -> None:
    """Print each sentence as a warning."""
    for sentence in sentences:
        say(f"Warning: {sentence}")


def warn_of(problems: Sequence[Problem], all_listed_in: str = "") -> None:
    """Print each problem as a warning, or only the first few if `all_listed_in` names a file that has them all."""
    for problem in problems[: PROBLEMS_SHOWN if all_listed_in else None]:
        say(f"Warning: {problem}")
    if all_listed_in and len(problems) > PROBLEMS_SHOWN:
        say(f"Warning: {counted(len(problems), 'problem')} in all, listed in {all_listed_in}.")


@contextmanager
def job(threads: int | None, scheduler: str | None = None) -> Iterator["Monitor"]:
    """Yield a monitor whose progress is shown, and turn bad input into a sentence and exit status 2."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    from sclassify_gui.runtime.monitor import Monitor, Pace

    pace = Pace()
    last_logged = time.monotonic()
    on_terminal = sys.stderr.isatty()
    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not on_terminal)
    task = bar.add_task("", total=1)

    def show(stage: str, fraction: float) -> None:
        nonlocal last_logged
        sentence = pace.describe(stage, fraction)
        bar.update(task, description=sentence, completed=fraction)
        if not on_terminal and time.monotonic() - last_logged > LOG_INTERVAL:
            last_logged = time.monotonic()
            say(sentence)

    try:
        with bar if on_terminal else nullcontext():
            yield Monitor(show, threads, scheduler, say)
    except InputError as error:
        raise BadInput(str(error)) from None
    except Exception as error:
        if sentence := shortage(error):
            raise click.ClickException(sentence) from None
        raise
