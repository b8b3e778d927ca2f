"""Formats that are not read, but whose lines could pass for FASTA or for a table. Each is refused by name."""

import re

_CONVERT = "Convert it to FASTA first."
_USE_HITS = "Give the sequences as FASTA, and the search's tabular output as a hit table (--hits)."
_USE_MEMBERS = "Give the families' sequences or alignments instead."
_USE_PROTEINS = "Give the proteins that go with it, as FASTA or GenBank."
_SAVE = "Save or download the proteins as FASTA, in plain text."

_OTHERS = [
    (re.compile(start), name, advice)
    for start, name, advice in (
        (r"@\S.*\n[A-Za-z.]+\n\+", "FASTQ, which holds sequencing reads", "Give proteins as FASTA."),
        (
            r">(P1|F1|D[LC]|R[LC]|N[13]|XX);[^\s=]+ *\n(?![A-Z*.-]{10,}\n|[a-z*.-]{30,}\n).*\n[^>]*(\*|\Z)",
            "in PIR (NBRF) format",
            _CONVERT,
        ),
        (r"(?!10\s+20\s)\d+[ \t]+\d+[ \t]*\n\s*\S+[ \t]*[A-Za-z*.?-]{10}", "a PHYLIP alignment", _CONVERT),
        (r"(?i)#NEXUS", "a NEXUS file", _CONVERT),
        (r"(?i)#MEGA\b", "a MEGA alignment", _CONVERT),
        (r"([^>\n]*\n){0,30}.*\bMSF: +\d+ .*Check:", "an MSF alignment", _CONVERT),
        (r"##gff-version", "a GFF annotation", _USE_PROTEINS),
        (r">Feature \S+.*\n[<>]?\d+\t", "an NCBI feature table", _USE_PROTEINS),
        (r"(Seq-(submit|entry)|Bioseq(-set)?) ::=", "an NCBI ASN.1 file", _USE_PROTEINS),
        (r"HMMER\d", "a file of HMMER profiles", _USE_MEMBERS),
        (r"HHsearch \d", "a file of HH-suite profiles", _USE_MEMBERS),
        (r"(T?BLAST[NPX]|PSIBLAST|RPSBLAST) \d", "a BLAST report", _USE_HITS),
        (r"# (hmmsearch|hmmscan|phmmer|jackhmmer) ::", "a HMMER report", _USE_HITS),
        (r"(#.*\n)?\s*(SSEARCH performs|FASTA searches)", "an SSEARCH or FASTA report", _USE_HITS),
        (r"Query .*\nMatch_columns", "an HH-suite report", _USE_HITS),
        (r"<[?!]?[A-Za-z]", "a web page or an XML file", _SAVE),
        (r'\[?\s*\{\s*"', "a JSON file", _SAVE),
        (r"\{\\rtf", "a rich text (RTF) file", _SAVE),
        (r"%PDF", "a PDF file", _SAVE),
    )
]


def refusal_of(start: str) -> str | None:
    """Return the sentences that refuse a file that starts like this, if it is in one of these formats."""
    start = start.lstrip()
    return next((f"This is {name}. {advice}" for pattern, name, advice in _OTHERS if pattern.match(start)), None)
