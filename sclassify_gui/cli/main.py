"""The `sclassify` commands. Each imports the workflow only when it runs."""

from pathlib import Path
from typing import Any

import click

from sclassify_gui import __version__
from sclassify_gui.cli import options, terminal
from sclassify_gui.cli.terminal import Job, say, warn_of
from sclassify_gui.model.choices import (
    DECIDER_HELP,
    DECIDERS,
    EXPORTS,
    METHOD_HELP,
    METHODS,
    RULE_HELP,
    RULES,
    Decider,
    Export,
)

LIBRARY_HELP = "Files or folders of proteins in known families."
QUERIES_HELP = "Files or folders of proteins."


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110})
@click.version_option(__version__, prog_name="SClassify")
def main() -> None:
    """Classify proteins into known families, and build new families from the rest."""


@main.command(cls=options.ManyPaths)
@options.paths("--library", False, f"{LIBRARY_HELP} With none, families are built from the queries alone.")
@options.paths("--queries", True, QUERIES_HELP)
@options.out_folder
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
    labelling: dict[str, Any],
    job: Job,
    **how: Any,
) -> None:
    """Assign queries to families."""
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.formats.output import check_writable
        from sclassify_gui.report import sentences

        for folder in (out, project.parent) if project else (out,):
            check_writable(folder)
        families = api.read_library(library, cache=how["cache"], monitor=monitor, **labelling)
        analysis = api.classify(families, queries, monitor=monitor, **how)
        api.write(analysis, out)
        if project:
            api.save_project(analysis, project)
    warn_of(analysis.job.problems, str(out / "problems.tsv"))
    say(f"{sentences.limits(analysis.choice)} {analysis.reason} {sentences.novelty(analysis)}".rstrip())
    if curves := analysis.curves:
        say(f"On the library: {sentences.rates(curves, analysis.cutoff)}. {sentences.basis(curves)}")
    say(f"{sentences.outcome(analysis)}. {sentences.doubt(analysis)}")


@main.command(cls=options.ManyPaths)
@options.paths("--library", True, LIBRARY_HELP)
@options.out_folder
@click.option(
    "--method", "methods", type=click.Choice(METHODS), multiple=True, default=METHODS[:1], help="May be repeated."
)
@click.option("--rule", "rules", type=click.Choice(RULES), multiple=True, default=RULES[:1], help="May be repeated.")
@click.option("--curves-only", is_flag=True, help="Leave out the tables by family size, identity and batch size.")
@click.option("--sample", type=click.IntRange(1), default=15_000, metavar="N", help="Test about this many at most.")
@options.for_a_library
def evaluate(
    library: tuple[Path, ...],
    out: Path,
    labelling: dict[str, Any],
    job: Job,
    **how: Any,
) -> None:
    """Measure accuracy and mis-classification on a library, at every cutoff."""
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.formats.output import check_writable
        from sclassify_gui.report import sentences

        check_writable(out)
        families = api.read_library(library, cache=how["cache"], monitor=monitor, **labelling)
        evaluation = api.evaluate(families, monitor=monitor, **how)
        api.write(evaluation, out)
    warn_of(evaluation.problems, str(out / "problems.tsv"))
    say("\n".join(sentences.findings(evaluation)))


@main.command(cls=options.ManyPaths)
@options.paths("--library", True, "Files or folders of proteins to search; they need no families.")
@options.paths("--queries", True, QUERIES_HELP)
@click.option("--out", type=options.PATH, required=True, metavar="FILE", help="Query, target, e-value and bit score.")
@click.option("--cutoff", default="10", metavar="E", help="The largest e-value written.")
@options.for_a_search
def search(library: tuple[Path, ...], queries: tuple[Path, ...], out: Path, job: Job, **how: Any) -> None:
    """List the queries' hits in the library."""
    with job as monitor:
        from sclassify_gui import api
        from sclassify_gui.formats.output import check_writable, is_stream

        if not is_stream(out):
            check_writable(out.parent)
        found = api.search(library, queries, monitor=monitor, **how)
        api.write(found, out)
    warn_of((*found.library.problems, *found.queries.problems))


@main.command(cls=options.ManyPaths)
@options.paths("--library", True, "PDB, mmCIF or FASTA files, or folders of them, in a known hierarchy.")
@click.option("--labels", type=options.PATH, metavar="TABLE", help="Each member's place, such as a.1.1.2.")
@options.paths("--queries", False, "PDB, mmCIF or FASTA files, or folders of them.")
@options.out_folder
@click.option("--decider", type=click.Choice(DECIDERS), default=DECIDERS[0], help=options.described(DECIDER_HELP))
@click.option("--levels", metavar="A,B,C", help="The depths, or the columns, of the family, superfamily and fold.")
@click.option("--project", type=options.PATH, metavar="FILE", help="Also save a project that the window opens.")
@click.option("--evaluate", is_flag=True, help="Test the library's own members, in place of any queries.")
@click.option("--sample", type=click.IntRange(1), default=15_000, metavar="N", help="Evaluate this many at most.")
@options.threads
@options.no_cache
def consensus(
    library: tuple[Path, ...],
    labels: Path | None,
    queries: tuple[Path, ...],
    out: Path,
    decider: Decider,
    levels: str | None,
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
        from sclassify_gui.formats.output import check_writable

        for folder in (out, project.parent) if project else (out,):
            check_writable(folder)
        atlas = api.read_hierarchy(library, labels=labels, levels=levels, cache=not no_cache, monitor=monitor)
        if evaluate:
            api.write(
                examined := api.evaluate_consensus(atlas, sample=sample, cache=not no_cache, monitor=monitor), out
            )
        else:
            api.write(
                placed := api.consensus(atlas, queries, decider=decider, cache=not no_cache, monitor=monitor), out
            )
            if project:
                api.save_project(placed, project)
    warn_of(atlas.structures.proteins.problems if evaluate else placed.problems, str(out / "problems.tsv"))
    say(api.placements.findings((examined if evaluate else placed).trials, decider))
    if not evaluate:
        say(f"{api.placements.outcome(placed)}.")


@main.command()
@click.argument("project", type=options.PATH)
@options.out_folder
@click.option("--only", type=click.Choice(list(EXPORTS)), multiple=True, help="May be repeated.  [default: all]")
@options.threads
def export(project: Path, out: Path, only: tuple[Export, ...], threads: int | None) -> None:
    """Write a project's tables, sequences, alignments, profiles, trees, network, library and report."""
    with terminal.job(threads) as monitor:
        from sclassify_gui import api
        from sclassify_gui.formats.output import check_writable

        check_writable(out)
        for left_out in api.export_project(project, out, only, monitor):
            say(f"Warning: {left_out}")
