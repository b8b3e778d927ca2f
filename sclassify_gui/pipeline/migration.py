"""Bring the record of a project from SClassify 1.0.0, which wrote format 3, to the current format.

Format 3 holds evidence and coefficients, but no results. Its known assignments follow from the stored probabilities,
and its new families are built again by the current rule.
"""

import numpy as np

from sclassify_gui.classify.weights import feature_names
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.hierarchy import LEVELS, Hierarchy
from sclassify_gui.data.links import END_TO_END, SegmentGraph
from sclassify_gui.io.serialise import Record, to_record

OLDEST_VERSION = 3
REBUILT = (
    "This project is from SClassify 1.0.0, which did not store its results, so its automatic new families were built "
    "again by the current rule. Its known families and your edits are as they were."
)

# Format 3 lists the coefficients in this order, without their names.
_DIRECT = (
    "constant best_pair weak_pair second_pair mean_pair share_hit pairs likeness member_fit weak_member_fit profile "
    "weak_profile fit decoy bias profile_score rival weak_rival margin rival_pair pair_margin crowd length "
    "length_ratio unusual_length too_long coverage profile_coverage ragged_ends gaps gap_length favourites "
    "conserved_kept conserved_lost alike unlike size alone diversity cohesion nearest loneliest loners linked excess "
    "below_loneliest below_usual less_alike"
)
FEATURES = {
    "direct": " ".join([_DIRECT, *(f"{name}_if_clear" for name in _DIRECT.split())]),
    "pooled": "constant own middling raised lowered mixed difference related own_if_related",
    "novelty": "constant odds related both weak",
    "merging": (
        "constant pair_score density sparse pairs mean_pair best_pair weak_pair likeness reach size other_size alone "
        "both_alone looser_side tighter_side next length_ratio length"
    ),
    "shares": "known related stranger",
}


def _only(record: Record, names: str) -> Record:
    return {name: record[name] for name in names.split()}


def _notes(record: Record) -> Record:
    return {
        "problems": [dict(zip(("file", "line", "id", "cause"), each, strict=True)) for each in record["problems"]],
        "sources": [
            {"path": path, "sha256": sha256, "families_from": origin, "location": ""}
            for path, sha256, origin in record["sources"]
        ],
    }


def _proteins(record: Record) -> Record:
    return _only(record, "ids descriptions notes files lines lengths residues") | _notes(record)


def _item(record: Record) -> Record:
    item = _only(record, "paths enabled")
    if "labels" not in record:
        return item | {"queries": _proteins(record["proteins"])}
    families, family_of = np.unique(record["labels"], return_inverse=True)
    return item | {"library": {"proteins": _proteins(record["proteins"]), "families": families, "family_of": family_of}}


def _settings(record: Record) -> Record:
    requested = _only(record, "cutoff min_confidence tolerated novel_share")
    return _only(record, "method rule hits seed max_identity search") | {"requested": requested}


def _hits(record: Record) -> Record:
    """A bundle had minus its number of pairs in place of a bit score."""
    bits = record["bits"]
    hits = _only(record, "starts targets") | {"significances": record["strengths"], "bits": np.maximum(bits, 0)}
    return hits | ({"counts": np.maximum(-bits, 1)} if bits.min(initial=0) < 0 else {})


def _curves(record: Record) -> Record:
    return {name: value for name, value in record.items() if name != "cutoffs"}


def _calibration(record: Record) -> Record:
    coefficients = {
        stage: dict(zip(names.split(), record["weights"][stage].tolist(), strict=True))
        for stage, names in FEATURES.items()
    }
    # Merges are now measured in more ways, which get no weight. `weak_pair` was 2 for any pair beyond chance.
    merging = coefficients["merging"]
    merging["constant"] += 2 * merging.pop("weak_pair")
    coefficients["merging"] = dict.fromkeys(feature_names()["merging"], 0.0) | merging
    coefficients["families"] = {"partial_links": 0.0}
    return {"coefficients": coefficients, "predictions": record["trials"], "curves": _curves(record["curves"])}


def _graph(judging: Record, lengths: np.ndarray, members: int) -> Record:
    """The links had no spans, but those that would bridge two families were left out. So they count as complete."""
    count = len(judging["links"]["targets"])
    links = _hits(judging["links"]) | {"spans": np.full(count, END_TO_END), "by_profile": np.zeros(count, bool)}
    space = max(members + int(np.count_nonzero(lengths)), 1)
    return to_record(SegmentGraph.unlinked(lengths)) | {
        "links": links,
        "self_bits": judging["self_bits"],
        "space": space,
    }


def _evidence(job: Record, inputs: Record) -> Record:
    enabled = [item for item in inputs["items"] if item["enabled"]]
    evidence = _only(job, "mostly_masked given_cutoff") | _notes(job) | {"hits": _hits(job["hits"])}
    evidence["searches"] = {
        "in_library": any("labels" in item for item in enabled),
        "in_batch": job["has_query_pairs"],
        "fast_in_library": job["fast"]["library"],
        "fast_in_batch": job["fast"]["batch"],
    }
    if judging := job["judging"]:
        lengths = np.concatenate([item["proteins"]["lengths"] for item in enabled if "labels" not in item])
        members = sum(len(item["labels"]) for item in enabled if "labels" in item)
        evidence["graph"] = _graph(judging, lengths, members)
    return evidence


def _sequence_job(project: Record) -> Record:
    job = project["job"]
    inputs = project.get("job_inputs", project)
    model = {
        "average": job["curves"] and _curves(job["curves"]),
        "calibrated": job["calibration"] and _calibration(job["calibration"]),
    }
    findings = {"settings": _settings(inputs["settings"]), "evidence": _evidence(job, inputs), "model": model}
    if judging := job["judging"]:
        stored = judging["verdicts"]
        findings["probabilities"] = _only(stored, "families probabilities support fragment")
        findings["probabilities"]["segments"] = stored["stretches"]
    if search := job["self_search"]:
        findings["self_search"] = {"tested": search["tested"], "hits": _hits(search["hits"])}
    return {"findings": findings, "items": None if inputs is project else list(map(_item, inputs["items"]))}


def _structures(record: Record) -> Record:
    return {"proteins": _proteins(record["proteins"]), "traces": _only(record, "coordinates states solved")}


def _hierarchy(atlas: Record) -> Record:
    hierarchy = Hierarchy(atlas["names"].reshape(-1, len(LEVELS)))
    placed = {"families": hierarchy.categories[0], "family_of": hierarchy.labels[0], "parents": hierarchy.names[:, 1:]}
    return _structures(atlas["structures"]) | placed


def _structure_job(placing: Record) -> Record:
    result = placing["result"]
    findings = {
        "settings": {"rule": "consensus"},
        "evidence": to_record(Evidence.none(len(placing["queries"]["solved"]))),
        "consensus": {"decisions": result["decisions"], "trees": result["trees"], "evaluation": result["trials"]},
        "new_families": result["families"],
    }
    return {"findings": findings}


def _from_version_3(project: Record) -> Record:
    placing = project["placing"]
    pinned = {"cutoff": project["pinned"], "min_confidence": project["pinned_confidence"]}
    return {
        "items": list(map(_item, project["items"])),
        "settings": _settings(project["settings"]),
        "edits": project["edits"],
        "pinned": pinned if project["pinned"] else None,
        "job": _sequence_job(project) if "job" in project else None,
        "structures": {
            "library": placing["atlas"] and _hierarchy(placing["atlas"]),
            "queries": placing["queries"] and _structures(placing["queries"]),
            "decider": placing["decider"],
            "job": placing["result"] and _structure_job(placing),
        },
    }


def migrated(manifest: Record) -> Record:
    """Return the project in a file's manifest as a record of the current format."""
    return _from_version_3(manifest) if manifest["version"] == OLDEST_VERSION else manifest["project"]
