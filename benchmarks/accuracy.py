"""Both rules beside other programs, on the same splits. Peers get their best setting; we get the defaults."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import rivals
from common import part

from sclassify_gui import api
from sclassify_gui.data.choices import RULES
from sclassify_gui.data.curves import CUTOFFS, Curves
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.settings import Settings
from sclassify_gui.pipeline.prepare import open_stages
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.base import MemberEvidence
from sclassify_gui.validate.clusters import cluster_counts, cluster_scores
from sclassify_gui.validate.cross_validation import CrossValidation
from sclassify_gui.validate.curves import draw_curves, published_placer, rebuilt_counts
from sclassify_gui.validate.splits import Splitter

LIBRARIES = ("scop95", "pfam", "toxins", "swissprot-pfam")
LIMIT = 0.05
SVM_FAMILIES = 200


def show_set(name: str, settings: Iterable[tuple[str, float, float, float]]) -> None:
    """The best of (setting, known right, novel misplaced, B-cubed F)."""
    error, setting, *rates = min(
        ((2 - known + novel - f) / 3, how, known, novel, f) for how, known, novel, f in settings
    )
    print(
        "  set, {}: error {:.4f}; known {:.3f}, novel {:.3f}, F {:.3f} ({})".format(name, error, *rates, setting),
        flush=True,
    )


def by_cutoff(curves: Curves) -> list[tuple[str, float, float, float]]:
    rates = (curves.accuracy, curves.misclassification, curves.rebuilt["bcubed_f"])
    return list(zip((f"E < {cutoff:g}" for cutoff in CUTOFFS), *rates, strict=True))


def named_by_members(splitter: Splitter, clusters: np.ndarray) -> tuple[float, float, float]:
    """A cluster with library members in it stands for their commonest family."""
    family_of, tallies, counts = splitter.library.family_of, np.zeros(4), []
    for split in splitter.for_curves("set"):
        (cluster, family), members = np.unique(
            np.stack([clusters, family_of])[:, ~split.sides], axis=1, return_counts=True
        )
        name, order = np.full(len(clusters), -1), np.argsort(members, kind="stable")
        name[cluster[order]] = family[order]
        found, truth, scored = name[clusters[split.queries]], family_of[split.queries], splitter.scored(split)
        cluster_labels = np.where(
            found >= 0, len(found) + found, np.unique(clusters[split.queries], return_inverse=True)[1]
        )
        tallies += [(found == truth)[scored].sum(), scored.sum(), (found >= 0)[split.novel].sum(), split.novel.sum()]
        counts.append(rebuilt_counts(truth, split.novel, cluster_labels))
    return tallies[0] / tallies[1], tallies[2] / tallies[3], cluster_scores(np.sum(counts, axis=0))["bcubed_f"]


def show_clusterings(name: str, splitter: Splitter, found: Iterable[tuple[str, np.ndarray]]) -> None:
    found, families = list(found), splitter.library.family_of
    show_set(name, ((setting, *named_by_members(splitter, clusters)) for setting, clusters in found))
    scores = (cluster_scores(cluster_counts(families, clusters, families >= 0))["pairwise_f"] for _, clusters in found)
    print(f"  pairwise F of the whole library, {name}: {max(scores):.3f}")


def at_limit(present: np.ndarray, correct: np.ndarray, withheld: np.ndarray) -> float:
    return float(np.mean(correct & (present > np.quantile(withheld, 1 - LIMIT, method="higher"))))


def against_hmmer(study: CrossValidation, splitter: Splitter, folder: Path) -> None:
    """One fold only: HMMER needs every model built again for each."""
    library, chosen = splitter.library, splitter.folds[splitter.tested] == 0
    rest, fold = part(library, np.flatnonzero(splitter.folds != 0)), part(library, splitter.tested[chosen])
    significances = rivals.hmmer_strengths(rest, fold, folder)
    own = fold.labels[:, None] == rest.families
    theirs = at_limit(
        significances.max(axis=1),
        own[np.arange(len(own)), significances.argmax(axis=1)],
        np.where(own, -np.inf, significances).max(axis=1),
    )
    present, withheld = (study.calibrated.predictions_for(split, "single") for split in splitter.for_curves("single"))
    correct = present.families == present.held_out.families
    ours = at_limit(present.odds.right[chosen], correct[chosen], withheld.odds.right[chosen])
    few = Splitter(library, splitter.hits, splitter.tested[chosen])
    curves = draw_curves(few, "single", "average", lambda _, split: published_placer(few, split, "single"), Monitor())
    print(f"  single at 5%, one fold of {fold.member_count:,}: calibrated {ours:.3f}, HMMER {theirs:.3f}, ", end="")
    print(f"published {curves.tradeoff().accuracy_at(LIMIT):.3f}")


def against_svm(library: Library) -> None:
    """A few families only, as LIBSVM trains a machine for every two. It cannot refuse, so neither may we."""
    families = np.random.default_rng(0).choice(len(library.families), SVM_FAMILIES, replace=False)
    study, splitter = studied(few := part(library, np.flatnonzero(np.isin(library.family_of, families))))
    split, found = splitter.by_fold(), np.empty(few.member_count, int)
    for fold in np.unique(splitter.folds):
        asked = splitter.folds == fold
        found[asked] = rivals.svm_families(few, splitter.hits, np.flatnonzero(~asked), np.flatnonzero(asked))
    ours, published = study.calibrated.predictions_for(split, "single"), study.average_curves("single").accuracy.max()
    print(f"  single with no refusal, {SVM_FAMILIES} families of {few.member_count:,} proteins: ", end="")
    print(f"calibrated {np.mean(ours.families == ours.held_out.families):.3f}, ", end="")
    print(f"SVM {np.mean(found == few.family_of):.3f}, published {published:.3f}")


def members_of(library: Library, settings: Settings) -> MemberEvidence:
    """With every protein tested."""
    with open_stages(library, Proteins.empty(), settings, Monitor(), cache=False) as stages:
        prepared = stages.indexed(stages.start(), settings.rule_in_use)
        return stages.search_members(prepared, settings.rule_in_use, library.proteins.content_order())


def studied(library: Library) -> tuple[CrossValidation, Splitter]:
    members = members_of(library, Settings())
    return CrossValidation(library, members, Settings(), Monitor()), Splitter(library, members.hits, members.tested)


def against_peers(study: CrossValidation, splitter: Splitter, folder: Path) -> None:
    library = splitter.library
    found = study.evaluation(["single"], RULES, in_full=True)
    for each in found.breakdowns:
        accuracy = found.tradeoffs["single", each.rule].accuracy_at(LIMIT)
        print(f"  single, {each.rule}: {accuracy:.3f} at 5%; pairwise F {each.pairwise['pairwise_f']:.3f}")
    for name, table in rivals.hit_tables(library, folder):
        found = api.evaluate(library, methods=["single", "set"], hits=table)
        accuracy, [each] = found.tradeoffs["single", "average"].accuracy_at(LIMIT), found.breakdowns
        print(f"  single, average on {name} hits: {accuracy:.3f} at 5%; pairwise F {each.pairwise['pairwise_f']:.3f}")
        show_set(f"average on {name} hits", by_cutoff(found.curves["set", "average"]))
    blast = members_of(library, Settings(hits=folder / "blastp.tsv")).hits
    show_clusterings("single linkage on blastp hits", splitter, rivals.single_linkages(blast))
    against_hmmer(study, splitter, folder)
    against_svm(library)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the data sets that docs/benchmarks.md lists")
    parser.add_argument("work", type=Path, help="a folder in which the other programs' outputs are kept")
    parser.add_argument("libraries", nargs="*", default=LIBRARIES)
    options = parser.parse_args()
    for name in options.libraries:
        print(name)
        (folder := options.work / name).mkdir(parents=True, exist_ok=True)
        study, splitter = studied(api.read_library(options.data / f"{name}.fa.gz"))
        show_set("calibrated", [("defaults", *by_cutoff(study.calibration("set").curves)[0][1:])])
        show_set("average", by_cutoff(study.average_curves("set")))
        show_clusterings("MCL", splitter, rivals.mcl_clusterings(splitter.hits, folder))
        if name == LIBRARIES[0]:
            against_peers(study, splitter, folder)
