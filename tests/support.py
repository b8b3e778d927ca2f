"""Made-up proteins and files for the tests."""

import csv
import gzip

import numpy as np
from openpyxl import Workbook

from sclassify_gui import api
from sclassify_gui.align.gather import gather
from sclassify_gui.data.hits import Pairs, rounded_significances
from sclassify_gui.data.library import Library
from sclassify_gui.io.records import Records
from sclassify_gui.runtime.resource import resource

LETTERS = np.array(list("ARNDCQEGHILKMFPSTWYV"))
COMMONNESS = np.array([83, 55, 41, 55, 14, 39, 68, 71, 23, 59, 97, 58, 24, 39, 47, 66, 53, 11, 29, 69])


def protein(rng, length):
    return "".join(rng.choice(LETTERS, length, p=COMMONNESS / COMMONNESS.sum()))


def relative(rng, sequence, change=0.3):
    letters = np.where(rng.random(len(sequence)) < change, list(protein(rng, len(sequence))), list(sequence))
    cut = rng.integers(len(sequence))
    return "".join(letters[:cut]) + protein(rng, rng.integers(3)) + "".join(letters[cut + rng.integers(3) :])


def proteins(records):
    """From (id, sequence) pairs, or from sequences alone."""
    collected = Records("test.fa")
    for line, record in enumerate(records, 1):
        id_, sequence = (f"p{line}", record) if isinstance(record, str) else record
        collected.add(id_, "", sequence, line)
    return collected.finish()


def library(labels, seed=0):
    rng = np.random.default_rng(seed)
    return Library.of(proteins([protein(rng, 40) for _ in labels]), labels)


def hits(triples, first, rows):
    """From (row, target, significance)."""
    table = np.array(triples, float).reshape(-1, 3)
    ends = table[:, :2].astype(np.int32).T.copy()
    return gather([Pairs(*ends, rounded_significances(table[:, 2]), np.zeros(len(table), np.float32))], first, rows)


def write_fasta(path, records):
    path.write_text("".join(f">{header}\n{sequence}\n" for header, sequence in records), "utf-8")
    return path


def read_tsv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


class World:
    """Eight known families, two unknown ones, and three loners. A query's id starts with its true family."""

    def __init__(self, folder, seed=1):
        rng = np.random.default_rng(seed)
        ancestors = [protein(rng, rng.integers(80, 200)) for _ in range(10)]
        self.members = [(f"m{f}_{n} fam{f}", relative(rng, ancestors[f])) for f in range(8) for n in range(8)]
        self.asked = [
            (f"fam{f}_{n}", relative(rng, ancestors[f])) for f in range(10) for n in range(2 + f // 8 * f // 4)
        ]
        self.asked += [(f"loner_{n}", protein(rng, 120)) for n in range(3)]
        self.library = write_fasta(folder / "library.fa", self.members)
        self.queries = write_fasta(folder / "queries.fa", self.asked)

    def check(self, ids, statuses, families):
        assert list(ids) == [id_ for id_, _ in self.asked]
        new = {}
        for id_, status, family in zip(ids, statuses, families, strict=True):
            truth = id_.split("_")[0]
            if truth == "loner":
                assert (status, family) == ("unassigned", "")
            elif truth in ("fam8", "fam9"):
                assert status == "new"
                assert new.setdefault(truth, family) == family
            else:
                assert (status, family) == ("known", truth)
        assert sorted(new.values()) == ["new_1", "new_2"]


def contents(library):
    """(id, family, sequence) of each member."""
    return [
        (id_, family, library.proteins.sequence(n))
        for n, (id_, family) in enumerate(zip(library.proteins.ids, library.labels, strict=True))
    ]


def write_workbook(path, *sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


STRUCTURES = resource("example/structures")


def example_atlas():
    return api.read_hierarchy(STRUCTURES / "library", labels=STRUCTURES / "labels.tsv")


def trace_lines(name):
    [path] = STRUCTURES.rglob(f"{name}.pdb.gz")
    return gzip.decompress(path.read_bytes()).decode().splitlines()[:-1]


def genbank_text(members, locus="LOCUS       contig1                   12 bp    DNA     linear   BCT 01-JAN-2020"):
    """A DNA entry with a CDS for each (locus tag, product, sequence)."""
    features = "".join(
        f'     CDS             1..12\n{" " * 21}/locus_tag="{tag}"\n{" " * 21}/product="{product}"\n'
        f'{" " * 21}/translation="{sequence}"\n'
        for tag, product, sequence in members
    )
    return (
        f"{locus}\nDEFINITION  A genome.\nFEATURES             Location/Qualifiers\n     source          1..12\n"
        f'{" " * 21}/organism="Escherichia coli"\n{features}ORIGIN\n        1 gtgaaatggt aa\n//\n'
    )


def uniprot_text(members):
    """An entry for each (accession, family, sequence)."""
    return "".join(
        f"ID   {id_}_ECOLI   Reviewed;   {len(sequence)} AA.\nAC   {id_}; Q00000;\n"
        "DE   RecName: Full=Some kinase {ECO:0000255};\nDE            EC=2.7.4.22;\n"
        "GN   Name=pyrH {ECO:0000255}; OrderedLocusNames=b0171;\nOS   Escherichia coli.\n"
        f"CC   -!- SIMILARITY: Belongs to the {family}. {{ECO:0000305}}.\n"
        f"SQ   SEQUENCE   {len(sequence)} AA;  2000 MW;  0000000000000000 CRC64;\n"
        f"     {sequence[:10]} {sequence[10:]}\n//\n"
        for id_, family, sequence in members
    )
