"""Swiss-Prot 2014_01, from Debian's metastudent-data and ncbi-blast+ packages."""

import subprocess
from pathlib import Path

DATA = Path("/usr/share/metastudent-data/dataset_201401")


def entries(ontology: str = "MFO") -> list[tuple[str, set[str], str]]:
    """(accession, GO terms, sequence) for every protein with a term in that ontology."""
    command = ["blastdbcmd", "-db", str(DATA / ontology / "goasp.fasta"), "-entry", "all"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = []
    for record in text[1:].split("\n>"):
        header, _, lines = record.partition("\n")
        accession, _, terms = header.strip().partition("|")
        found.append((accession, set(terms.split(",")), lines.replace("\n", "")))
    return found


def term_names() -> dict[str, str]:
    lines = (DATA / "nameMapping.txt").read_text("utf-8").splitlines()
    return dict(line.split("\t", 1) for line in lines)
