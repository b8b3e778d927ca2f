"""The `sclassify library` commands. Each imports the API only when it runs, so that --help needs no numpy."""

from pathlib import Path
from typing import Any

import click

from sclassify_gui.cli import options
from sclassify_gui.cli.outputs import check_outputs
from sclassify_gui.cli.terminal import Job, say, warn_of
from sclassify_gui.data.choices import METHODS, RULES
from sclassify_gui.runtime.problems import InputError


@click.group("library")
def library_commands() -> None:
    """Work with libraries."""


@library_commands.command(cls=options.ManyPaths)
@click.argument("sources", type=options.PATH, nargs=-1, metavar="[PATH]...")
@options.paths("--library", False, "Files or folders of proteins or structures. They may also stand with no option.")
@click.option("--out", type=options.PATH, required=True, metavar="FILE", help="The prepared file, such as pfam.sclib.")
@options.force
@click.option(
    "--method", "methods", type=click.Choice(METHODS), multiple=True, default=METHODS, help="May be repeated."
)
@click.option("--rule", "rules", type=click.Choice(RULES), multiple=True, default=RULES, help="May be repeated.")
@click.option("--consensus", is_flag=True, help="Prepare for `consensus`, as is always done for structure files.")
@options.levels
@options.labelling
@options.max_identity
@options.seed
@options.for_a_search
def prepare(
    sources: tuple[Path, ...],
    library: tuple[Path, ...],
    out: Path,
    force: bool,
    consensus: bool,
    levels: str | None,
    labelling: dict[str, Any],
    job: Job,
    **api_options: Any,
) -> None:
    """Index a library and fit its models, in one file that serves as --library on any machine."""
    paths = [*sources, *library]
    if not paths:
        raise click.UsageError("Give the library's files or folders.")
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.io.library_files import is_for_consensus
        from sclassify_gui.report import sentences

        check_outputs([*paths, labelling["labels"]], force, None, out)
        is_hierarchy = consensus or levels or is_for_consensus(paths)
        if not is_hierarchy:
            loaded = api.read_library(paths, cache=api_options["cache"], monitor=monitor, **labelling)
        elif labelling["pattern"] or labelling["level"]:
            raise InputError("A hierarchy takes --labels, --levels and --family-field, but no pattern or single level.")
        else:
            hierarchy_options = {"labels": labelling["labels"], "field": labelling["field"], "levels": levels}
            loaded = api.read_hierarchy(paths, cache=api_options["cache"], monitor=monitor, **hierarchy_options)
        prepared = api.prepare_library(loaded, monitor=monitor, **api_options)
        api.write(prepared, out, force=force)
    warn_of(loaded.proteins.problems)
    say(f"Prepared {sentences.library_size(loaded)} as {out}.")
