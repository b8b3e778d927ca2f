"""The `sclassify` commands. Each imports the API only when it runs, so that --help needs no numpy."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sclassify_gui import __version__
from sclassify_gui.cli import options, terminal
from sclassify_gui.cli.library import library_commands
from sclassify_gui.cli.outputs import check_outputs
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

if TYPE_CHECKING:
    from sclassify_gui.report.result_files import Command

LIBRARY_HELP = "Files or folders of proteins in known families, or a prepared library."
QUERIES_HELP = "Files or folders of proteins."


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110})
@click.version_option(__version__, prog_name="SClassify")
def main() -> None:
    """Classify proteins into known families, and build new families from the rest."""


main.add_command(library_commands)


@main.command(cls=options.ManyPaths)
@options.paths("--library", False, f"{LIBRARY_HELP} With none, families are built from the queries alone.")
@options.paths("--queries", True, QUERIES_HELP)
@options.out_folder
@options.force
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0], help=options.choice_help(METHOD_HELP))
@click.option("--rule", type=click.Choice(RULES), default=RULES[0], help=options.choice_help(RULE_HELP))
@click.option(
    "--novel-share", default="auto", metavar="SHARE", help="Of the queries, for their confidences; auto estimates it."
)
@options.project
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
    **api_options: Any,
) -> None:
    """Assign queries to families."""
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.report import sentences

        inputs = [*library, *queries, labelling["labels"], api_options["hits"]]
        check_outputs(inputs, force, (out, "classify"), project)
        loaded = api.read_library(library, cache=api_options["cache"], monitor=monitor, **labelling)
        analysis = api.classify(loaded, queries, monitor=monitor, **api_options)
        warn(api.write(analysis, out, force=force))
        if project:
            api.save_project(analysis, project, force=force)
    warn_of(analysis.problems, str(out / "problems.tsv"))
    say(f"{sentences.thresholds_used(analysis.thresholds)} {analysis.reason} {sentences.novelty(analysis)}".rstrip())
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
    **api_options: Any,
) -> None:
    """Measure accuracy and mis-classification on a library, at every cutoff."""
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.report import sentences

        check_outputs([*library, labelling["labels"], api_options["hits"]], force, (out, "evaluate"), None)
        loaded = api.read_library(library, cache=api_options["cache"], monitor=monitor, **labelling)
        evaluation = api.evaluate(loaded, monitor=monitor, **api_options)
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
def search(
    library: tuple[Path, ...], queries: tuple[Path, ...], out: Path, force: bool, job: Job, **api_options: Any
) -> None:
    """List the queries' hits in the library."""
    with job as monitor:
        from sclassify_gui import api

        check_outputs([*library, *queries], force, None, out)
        found = api.search(library, queries, monitor=monitor, **api_options)
        api.write(found, out, force=force)
    warn_of((*found.library.problems, *found.queries.problems))


@main.command(cls=options.ManyPaths)
@options.paths("--library", True, "PDB, mmCIF or FASTA files, or folders of them, in a known hierarchy.")
@click.option("--labels", type=options.PATH, metavar="TABLE", help="Each member's place, such as a.1.1.2.")
@options.paths("--queries", False, "PDB, mmCIF or FASTA files, or folders of them.")
@options.out_folder
@options.force
@click.option("--decider", type=click.Choice(DECIDERS), default=DECIDERS[0], help=options.choice_help(DECIDER_HELP))
@options.levels
@click.option("--family-field", "field", metavar="NAME", help="The label table's column with the hierarchy.")
@options.project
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
    cache = not no_cache
    with terminal.job(threads) as monitor:
        from sclassify_gui import api

        command: Command = "consensus --evaluate" if evaluate else "consensus"
        check_outputs([*library, *queries, labels], force, (out, command), project)
        hierarchy = api.read_hierarchy(library, labels=labels, levels=levels, field=field, cache=cache, monitor=monitor)
        if evaluate:
            examination = api.evaluate_consensus(hierarchy, sample=sample, cache=cache, monitor=monitor)
            warn(api.write(examination, out, force=force))
        else:
            placement = api.consensus(hierarchy, queries, decider=decider, cache=cache, monitor=monitor)
            warn(api.write(placement, out, force=force))
            if project:
                api.save_project(placement, project, force=force)
    warn_of(hierarchy.proteins.problems if evaluate else placement.problems, str(out / "problems.tsv"))
    evaluation = examination.trials if evaluate else placement.trials
    if evaluation:
        say(api.placements.findings(evaluation, decider))
    if not evaluate:
        say(f"{api.placements.outcome(placement)}.")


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
