"""GenBank, GenPept, EMBL and UniProt text. Biopython reads each entry."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sclassify_gui.io.records import Nucleotides, Records
from sclassify_gui.io.text import Block, numbered_lines
from sclassify_gui.runtime.problems import InputError, Problem

START = re.compile(r"^(?:LOCUS +\S.*\d +(?:bp|aa)\b|LOCUS {7}\S|ID {3}\S.*\d +(?:AA|BP)\.)", re.MULTILINE)
FORMS = ("GenBank", "GenPept", "EMBL", "UniProt text")
FAMILY = "family"

_CDS = re.compile(r"(?:FT| {2}) {3}CDS +\S")
_FEATURE = re.compile(r"\n(?=(?:FT| {2}) {3}\S)")
_LENGTH = re.compile(r"(\d{1,10}) +(?:bp|aa)\b")
_WRAPPED_HYPHEN = re.compile(r"(?<=\w-) (?!and |or )")
_UNUSED_UNIPROT_LINES = ("R", "DR", "FT", "KW", "DT", "PE", "OC", "OX", "OH", "**")
_EVIDENCE = re.compile(r"\s*\{ECO:[^}]*\}\.?")
_FAMILY_COMMENT = re.compile(r"SIMILARITY:.*?[Bb]elongs to the (.*family)")


class _Protein(NamedTuple):
    id: str
    sequence: str
    line: int
    product: str = ""
    locus_tag: str = ""
    gene: str = ""
    organism: str = ""
    family: str = ""
    skipped_because: str = ""

    @property
    def description(self) -> str:
        """The description as NCBI writes it: the product, then the other qualifiers in brackets."""
        qualifiers = {"gene": self.gene, "locus_tag": self.locus_tag, "organism": self.organism}
        return " ".join([self.product, *(f"[{key}={value}]" for key, value in qualifiers.items() if value)]).strip()


def _has_all_translations(lines: list[str]) -> bool:
    """Tell whether this is a DNA entry whose DNA is not needed. A chromosome's would take gigabytes to parse."""
    if lines[0].endswith("AA.") or _form(lines[0]) == "GenPept":
        return False
    genes = filter(_CDS.match, _FEATURE.split("\n".join(lines)))
    return all("/translation=" in gene or "/pseudo" in gene for gene in genes)


def _entries(blocks: Iterable[Block], records: Records, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each entry's first line, and its lines."""
    first = 0
    lines: list[str] = []
    has_reported_stray_text = skips_dna = False
    for number, line in numbered_lines(blocks):
        line = line.replace("\xa0", " ")  # as in a web page
        if START.match(line):
            if lines:
                break
            first = number
            lines = [line.rstrip()]
            has_reported_stray_text = skips_dna = False
        elif lines and line.rstrip() == "//":
            yield first, [*lines, "//"]
            lines = []
        elif lines:
            if not skips_dna:
                lines.append(line.rstrip())
                skips_dna = line.startswith(("ORIGIN", "SQ   ")) and _has_all_translations(lines)
        elif line.strip() and not has_reported_stray_text:
            has_reported_stray_text = True
            records.problems.append(Problem(records.file, number, "", "Ignored: text outside any entry."))
    if lines:
        raise InputError.at(path, "This entry is cut short: no // ends it.", first)


def _form(first_line: str) -> str:
    """Return which of the FORMS an entry has, going by its first line."""
    if first_line.startswith("LOCUS"):
        return "GenPept" if re.search(r"\d +aa\b", first_line) else "GenBank"
    is_uniprot = re.search(r"(?i)reviewed;|STANDARD;.*PRT;|PRELIMINARY;", first_line)
    return "UniProt text" if is_uniprot and "AA." in first_line else "EMBL"


def _text(lines: Iterable[str]) -> io.StringIO:
    return io.StringIO("".join(f"{line}\n" for line in lines if line))


def _uniprot(first: int, lines: list[str]) -> _Protein:
    """Return the protein of a UniProt entry. `first` is the number of the entry's first line."""
    from Bio import SwissProt

    entry = SwissProt.read(_text(line for line in lines if not line.startswith(_UNUSED_UNIPROT_LINES)))
    description = _EVIDENCE.sub("", entry.description)
    name = re.search(r"Full=([^;]+)", description)
    genes = entry.gene_name[0] if entry.gene_name else {}
    tags = genes.get("OrderedLocusNames") or genes.get("ORFNames") or [""]
    families = (_FAMILY_COMMENT.match(_WRAPPED_HYPHEN.sub("", _EVIDENCE.sub("", each))) for each in entry.comments)
    return _Protein(
        entry.accessions[0] if entry.accessions else entry.entry_name,
        entry.sequence,
        first,
        product=name[1] if name else description,
        locus_tag=tags[0].partition(" {")[0],
        gene=genes.get("Name", "").partition(" {")[0],
        organism=entry.organism.rstrip("."),
        # As UniProt's own tables write them.
        family="; ".join(found[1].replace("family. ", "family, ") for found in families if found),
    )


def _qualifier(features: Iterable[Any], key: str) -> str:
    """Return the first value that any of the features has for this qualifier, or an empty text."""
    return next((feature.qualifiers[key][0] for feature in features if feature.qualifiers.get(key)), "")


def _translation(feature: Any, entry: Any) -> tuple[str, str]:
    """Return a CDS's protein sequence and the reason why it has none. One of the two is empty."""
    from Bio.Data.CodonTable import TranslationError

    if given := _qualifier([feature], "translation"):
        return given, ""
    if {"pseudo", "pseudogene"} & feature.qualifiers.keys():
        return "", "it is a pseudogene, and has no translation"
    try:
        try:
            return str(feature.translate(entry.seq, cds=True)), ""  # a whole gene starts with M, even at GTG
        except TranslationError:
            return str(feature.translate(entry.seq, cds=False)), ""
    except (ValueError, KeyError, TranslationError):
        return "", "it has no /translation, and the entry lacks the DNA to make one"


def _genbank_or_embl(first: int, lines: list[str], form: str) -> list[_Protein]:
    """Return a protein entry's one protein, or a protein for each CDS of a DNA entry."""
    from Bio import SeqIO

    name = lines[0].split()[1].rstrip(";")
    if form != "EMBL":
        # Prokka and others let a long name run into the length, which Biopython refuses. Neither is needed.
        unit = "aa           " if form == "GenPept" else "bp    DNA    "
        length = found[1] if (found := _LENGTH.search(lines[0])) else "1"
        topology = "circular" if " circular" in lines[0] else "linear  "  # a gene may span the origin
        lines = [f"LOCUS       {'unnamed':<16} {length:>11} {unit} {topology} UNK 01-JAN-1980", *lines[1:]]
    entry = SeqIO.read(_text(lines), "embl" if form == "EMBL" else "genbank")
    id_ = name if entry.id in ("unnamed", "unknown", "XXX", "") or entry.id[0] in ".<" else entry.id
    organism = _qualifier(entry.features, "organism") or entry.annotations.get("organism", "").strip(". ")

    def protein(id_: str, sequence: str, line: int, features: list[Any]) -> _Protein:
        product, locus_tag, gene = (_qualifier(features, key) for key in ("product", "locus_tag", "gene"))
        return _Protein(id_, sequence, line, product, locus_tag, gene, organism)

    if entry.annotations.get("molecule_type") == "protein" or lines[0].endswith("AA."):
        features = [feature for feature in entry.features if feature.type in ("Protein", "CDS")]
        whole = protein(id_, str(entry.seq) if entry.seq.defined else "", first, features)
        return [whole._replace(product=whole.product or entry.description.removesuffix(f" [{organism}]"))]

    proteins = []
    cds_lines = (number for number, line in enumerate(lines, first) if _CDS.match(line))
    for count, feature in enumerate((feature for feature in entry.features if feature.type == "CDS"), 1):
        accession = _qualifier([feature], "protein_id")
        names = (_qualifier([feature], key) for key in ("locus_tag", "gene", "label"))
        # gnl| marks a provisional id. The annotation tools that write one use the locus tag in their FASTA files.
        has_final_id = accession and not accession.startswith("gnl|")
        protein_id = accession if has_final_id else next(filter(None, names), accession)
        sequence, skipped_because = _translation(feature, entry)
        coded = protein(protein_id or f"{id_}_{count}", sequence, next(cds_lines, first), [feature])
        proteins.append(coded._replace(skipped_because=skipped_because))
    return proteins


def read_flat_file(blocks: Iterable[Block], records: Records, path: Path) -> tuple[str, dict[str, list[str]]]:
    """Add the file's proteins to the records. Return its form, and each protein's product, locus tag and so on."""
    fields: dict[str, list[str]] = {name: [] for name in ("product", "locus tag", "gene", "organism", FAMILY)}
    form = ""
    for first, lines in _entries(blocks, records, path):
        form = _form(lines[0])
        try:
            with warnings.catch_warnings(action="ignore"):
                proteins = [_uniprot(first, lines)] if form == "UniProt text" else _genbank_or_embl(first, lines, form)
        except MemoryError:
            raise
        except Exception as error:  # Biopython's parsers fail with errors of many kinds
            reason = " ".join(str(error).split())[:120].rstrip(".")
            cause = f"this {form} entry is malformed ({reason or type(error).__name__})"
            proteins = [_Protein(lines[0].split()[1].rstrip(";"), "", first, skipped_because=cause)]
        for protein in proteins:
            if protein.skipped_because:
                records.skip(protein.id, protein.description, protein.skipped_because, protein.line)
            else:
                records.add(protein.id, protein.description, protein.sequence, protein.line)
            for name, values in fields.items():
                values.append(getattr(protein, name.replace(" ", "_")))
    if not len(records):
        raise Nucleotides.at(path, f"This {form} file holds DNA with no CDS features. Annotate it first.")
    return form, {name: values for name, values in fields.items() if any(values)}
