"""The `sclassify` commands. Each imports the workflow only when it runs."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sclassify_gui import __version__
from sclassify_gui.cli import options, terminal
from sclassify_gui.cli.terminal import Job, say, warn, warn_of
from sclassify_gui.data.choices import (
    DECIDER_HELP,
    DECIDERS,
    EXPORTS,
    FULL_SAMPLE,
    METHOD_HELP,
    METHODS,
    RULE_HELP,
    RULES,
    Decider,
    Export,
)
from sclassify_gui.runtime.problems import InputError

if TYPE_CHECKING:
    from sclassify_gui.report.result_files import Command

LIBRARY_HELP = "Files or folders of proteins in known families, or a prepared library."
QUERIES_HELP = "Files or folders of proteins."


def _check_outputs(
    inputs: Iterable[Path | None], force: bool, folder: tuple[Path, "Command"] | None, file: Path | None
) -> None:
    """Refuse, before the work starts, a folder of tables or a single file that could not be written."""
    from sclassify_gui.data.proteins import Source
    from sclassify_gui.io.output.files import check_writable, is_stream
    from sclassify_gui.io.output.overwriting import check_file
    from sclassify_gui.report.result_files import check_results_folder, is_result_file

    sources = [Source(str(path), "") for path in inputs if path]
    if folder and file and is_result_file(folder[0], file):
        raise InputError.at(file, "The results need this name. Choose another for the project.")
    if folder:
        check_results_folder(*folder, sources, force)
    if file:
        check_file(file, sources, force)
        if not is_stream(file):
            check_writable(file.parent)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110})
@click.version_option(__version__, prog_name="SClassify")
def main() -> None:
    """Classify proteins into known families, and build new families from the rest."""


@main.command(cls=options.ManyPaths)
@options.paths("--library", False, f"{LIBRARY_HELP} With none, families are built from the queries alone.")
@options.paths("--queries", True, QUERIES_HELP)
@options.out_folder
@options.force
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0], help=options.described(METHOD_HELP))
@click.option("--rule", type=click.Choice(RULES), default=RULES[0], help=options.described(RULE_HELP))
@click.option(
    "--novel-share", default="auto", metavar="SHARE", help="Of the queries, for their confidences; auto estimates it."
)
@click.option("--project", type=options.PATH, metavar="FILE", help="Also save a project that the window opens.")
@click.option("--curves", is_flag=True, help="Draw the curves even when the cutoff is given.")
@options.for_a_library
def classify(
    library: tuple[Path, ...],
    queries: tuple[Path, ...],
    out: Path,
    project: Path | None,
    force: bool,
    labelling: dict[str, Any],
    job: Job,
    **how: Any,
) -> None:
    """Assign queries to families."""
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.report import sentences

        _check_outputs([*library, *queries, labelling["labels"], how["hits"]], force, (out, "classify"), project)
        families = api.read_library(library, cache=how["cache"], monitor=monitor, **labelling)
        analysis = api.classify(families, queries, monitor=monitor, **how)
        warn(api.write(analysis, out, force=force))
        if project:
            api.save_project(analysis, project, force=force)
    warn_of(analysis.problems, str(out / "problems.tsv"))
    say(f"{sentences.limits(analysis.thresholds)} {analysis.reason} {sentences.novelty(analysis)}".rstrip())
    if curves := analysis.curves:
        say(f"On the library: {sentences.rates(curves, analysis.cutoff)}. {sentences.basis(curves)}")
    say(f"{sentences.outcome(analysis)}. {sentences.doubt(analysis)}")


@main.command(cls=options.ManyPaths)
@options.paths("--library", True, LIBRARY_HELP)
@options.out_folder
@options.force
@click.option(
    "--method", "methods", type=click.Choice(METHODS), multiple=True, default=METHODS[:1], help="May be repeated."
)
@click.option("--rule", "rules", type=click.Choice(RULES), multiple=True, default=RULES[:1], help="May be repeated.")
@click.option("--curves-only", is_flag=True, help="Leave out the tables by family size, identity and batch size.")
@click.option(
    "--sample", type=click.IntRange(1), default=FULL_SAMPLE, metavar="N", help="Test about this many at most."
)
@options.for_a_library
def evaluate(
    library: tuple[Path, ...],
    out: Path,
    force: bool,
    labelling: dict[str, Any],
    job: Job,
    **how: Any,
) -> None:
    """Measure accuracy and mis-classification on a library, at every cutoff."""
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.report import sentences

        _check_outputs([*library, labelling["labels"], how["hits"]], force, (out, "evaluate"), None)
        families = api.read_library(library, cache=how["cache"], monitor=monitor, **labelling)
        evaluation = api.evaluate(families, monitor=monitor, **how)
        warn(api.write(evaluation, out, force=force))
    warn_of(evaluation.problems, str(out / "problems.tsv"))
    say("\n".join(sentences.findings(evaluation)))


@main.command(cls=options.ManyPaths)
@options.paths("--library", True, "Files or folders of proteins to search; they need no families.")
@options.paths("--queries", True, QUERIES_HELP)
@click.option("--out", type=options.PATH, required=True, metavar="FILE", help="Query, target, e-value and bit score.")
@click.option("--cutoff", default="10", metavar="E", help="The largest e-value written.")
@options.force
@options.for_a_search
def search(library: tuple[Path, ...], queries: tuple[Path, ...], out: Path, force: bool, job: Job, **how: Any) -> None:
    """List the queries' hits in the library."""
    with job as monitor:
        from sclassify_gui import api

        _check_outputs([*library, *queries], force, None, out)
        found = api.search(library, queries, monitor=monitor, **how)
        api.write(found, out, force=force)
    warn_of((*found.library.problems, *found.queries.problems))


@main.command(cls=options.ManyPaths)
@options.paths("--library", True, "PDB, mmCIF or FASTA files, or folders of them, in a known hierarchy.")
@click.option("--labels", type=options.PATH, metavar="TABLE", help="Each member's place, such as a.1.1.2.")
@options.paths("--queries", False, "PDB, mmCIF or FASTA files, or folders of them.")
@options.out_folder
@options.force
@click.option("--decider", type=click.Choice(DECIDERS), default=DECIDERS[0], help=options.described(DECIDER_HELP))
@click.option("--levels", metavar="A,B,C", help="The depths, or the columns, of the family, superfamily and fold.")
@click.option("--family-field", "field", metavar="NAME", help="The label table's column with the hierarchy.")
@click.option("--project", type=options.PATH, metavar="FILE", help="Also save a project that the window opens.")
@click.option("--evaluate", is_flag=True, help="Test the library's own members, in place of any queries.")
@click.option("--sample", type=click.IntRange(1), default=FULL_SAMPLE, metavar="N", help="Evaluate this many at most.")
@options.threads
@options.no_cache
def consensus(
    library: tuple[Path, ...],
    labels: Path | None,
    queries: tuple[Path, ...],
    out: Path,
    force: bool,
    decider: Decider,
    levels: str | None,
    field: str | None,
    project: Path | None,
    evaluate: bool,
    sample: int,
    threads: int | None,
    no_cache: bool,
) -> None:
    """Place structures in a family, a superfamily or a fold."""
    if evaluate == bool(queries) or (evaluate and project):
        raise click.UsageError("Give --queries to place them, or --evaluate with no queries and no project.")
    with terminal.job(threads) as monitor:
        from sclassify_gui import api

        command: Command = "consensus --evaluate" if evaluate else "consensus"
        _check_outputs([*library, *queries, labels], force, (out, command), project)
        hierarchy = api.read_hierarchy(
            library, labels=labels, levels=levels, field=field, cache=not no_cache, monitor=monitor
        )
        if evaluate:
            examined = api.evaluate_consensus(hierarchy, sample=sample, cache=not no_cache, monitor=monitor)
            warn(api.write(examined, out, force=force))
        else:
            placed = api.consensus(hierarchy, queries, decider=decider, cache=not no_cache, monitor=monitor)
            warn(api.write(placed, out, force=force))
            if project:
                api.save_project(placed, project, force=force)
    warn_of(hierarchy.proteins.problems if evaluate else placed.problems, str(out / "problems.tsv"))
    if trials := examined.trials if evaluate else placed.trials:
        say(api.placements.findings(trials, decider))
    if not evaluate:
        say(f"{api.placements.outcome(placed)}.")


@main.command()
@click.argument("project", type=options.PATH)
@options.out_folder
@options.force
@click.option("--only", type=click.Choice(list(EXPORTS)), multiple=True, help="May be repeated.  [default: all]")
@options.threads
def export(project: Path, out: Path, force: bool, only: tuple[Export, ...], threads: int | None) -> None:
    """Write a project's tables, sequences, alignments, profiles, trees, network, library and report."""
    with terminal.job(threads) as monitor:
        from sclassify_gui import api

        warn(api.export_project(project, out, only, monitor, force=force))


@main.group("library")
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
@click.option("--levels", metavar="A,B,C", help="The depths, or the columns, of the family, superfamily and fold.")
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
    **how: Any,
) -> None:
    """Index a library and fit its models, in one file that serves as --library on any machine."""
    paths = [*sources, *library]
    if not paths:
        raise click.UsageError("Give the library's files or folders.")
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.io.library_files import is_for_consensus
        from sclassify_gui.report import sentences

        _check_outputs([*paths, labelling["labels"]], force, None, out)
        if not (consensus or levels or is_for_consensus(paths)):
            families = api.read_library(paths, cache=how["cache"], monitor=monitor, **labelling)
        elif labelling["pattern"] or labelling["level"]:
            raise InputError("A hierarchy takes --labels, --levels and --family-field, but no pattern or single level.")
        else:
            chosen = {"labels": labelling["labels"], "field": labelling["field"], "levels": levels}
            families = api.read_hierarchy(paths, cache=how["cache"], monitor=monitor, **chosen)
        api.write(api.prepare_library(families, monitor=monitor, **how), out, force=force)
    warn_of(families.proteins.problems)
    say(f"Prepared {sentences.library_size(families)} as {out}.")
