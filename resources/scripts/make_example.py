"""Make resources/example: Swiss-Prot enzymes, with a specific GO activity as the family.

The aminoacyl-tRNA ligases are related to each other, as are several of the other enzymes, so the
curves have a real trade-off. Some families are left out of the library and occur only as queries.
"""

import random
import re
from collections import defaultdict

import swissprot

from sclassify_gui.runtime.resource import resource

LIGASES = "alanine arginine aspartate cysteine glutamate histidine leucine lysine"
LIGASES += " methionine proline serine threonine tryptophan tyrosine valine"
ACTIVITIES = [f"{amino_acid}-tRNA ligase" for amino_acid in LIGASES.split()] + [
    "L-lactate dehydrogenase",
    "adenylosuccinate synthase",
    "uroporphyrinogen decarboxylase",
    "lipoate synthase",
    "adenylate kinase",
    "guanylate kinase",
    "thymidylate kinase",
    "cytidylate kinase",
    "shikimate kinase",
    "UMP kinase",
    "acetylglutamate kinase",
    "glutamate 5-kinase",
    "ornithine carbamoyltransferase",
    "aspartate carbamoyltransferase",
    "adenine phosphoribosyltransferase",
    "orotate phosphoribosyltransferase",
    "uracil phosphoribosyltransferase",
    "triose-phosphate isomerase",
    "phosphoglycerate kinase",
    "phosphopyruvate hydratase",
    "dihydrofolate reductase",
    "thymidylate synthase",
    "nucleoside diphosphate kinase",
    "ribonuclease III",
    "peptide deformylase",
    "glutamate racemase",
    "alanine racemase",
    "chorismate synthase",
    "ferrochelatase",
    "shikimate 3-dehydrogenase (NADP+)",
]
UNKNOWN = {"serine-tRNA ligase", "guanylate kinase", "triose-phosphate isomerase", "peptide deformylase"}
UNKNOWN |= {"chorismate synthase", "glutamate racemase"}
MEMBERS, KNOWN_QUERIES, UNKNOWN_QUERIES, STRANGERS = 16, 4, 10, 12
MOST_SHARED_WORDS = 0.25


def words(sequence: str) -> set[str]:
    return {sequence[at : at + 4] for at in range(len(sequence) - 3)}


def varied(candidates: list[tuple[str, str]], wanted: int, rng: random.Random) -> list[tuple[str, str]]:
    """No fragments, no fusions, and no two that are nearly the same."""
    usual = sorted(len(sequence) for _, sequence in candidates)[len(candidates) // 2]
    chosen: list[tuple[str, str]] = []
    for accession, sequence in rng.sample(candidates, len(candidates)):
        own = words(sequence)
        distinct = all(len(own & words(other)) < MOST_SHARED_WORDS * len(own) for _, other in chosen)
        if len(chosen) < wanted and 0.7 < len(sequence) / usual < 1.4 and distinct:
            chosen.append((accession, sequence))
    return chosen


def main() -> None:
    rng = random.Random(0)
    terms = {name.removesuffix(" activity"): term for term, name in swissprot.term_names().items()}
    wanted = {terms[activity]: activity for activity in ACTIVITIES}
    members, others = defaultdict(list), []
    for accession, annotation, sequence in sorted(swissprot.entries(), key=lambda entry: entry[0]):
        found = annotation & wanted.keys()
        if len(found) == 1:
            members[wanted[found.pop()]].append((accession, sequence))
        elif not found and 100 < len(sequence) < 400:
            others.append((accession, sequence))

    library, queries = [], []
    for activity in ACTIVITIES:
        family = re.sub(r" \(.*", "", activity).replace(" ", "_")
        kept, asked = (0, UNKNOWN_QUERIES) if activity in UNKNOWN else (MEMBERS, KNOWN_QUERIES)
        chosen = varied(members[activity], kept + asked, rng)
        queries += [f">{accession} annotated as {family}\n{sequence}\n" for accession, sequence in chosen[:asked]]
        library += [f">{accession} {family}\n{sequence}\n" for accession, sequence in chosen[asked:]]
    queries += [
        f">{accession} none of these families\n{sequence}\n" for accession, sequence in rng.sample(others, STRANGERS)
    ]
    rng.shuffle(queries)
    resource("example").mkdir(exist_ok=True)
    for name, records in (("enzymes.fasta", library), ("queries.fasta", queries)):
        resource(f"example/{name}").write_text("".join(records), "ascii")


if __name__ == "__main__":
    main()
