"""Whether FASTA headers give families, or only what a database or an annotation tool wrote there."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sclassify_gui.formats import headers
from sclassify_gui.model.labels import is_placeholder
from sclassify_gui.model.proteins import Proteins

FEWEST_SERIAL_NUMBERS = 4

_FAMILY_ACCESSION = re.compile(
    r"[a-l](\.\d+){3}|\d+(\.\d+){2,}"
    r"|(PF|IPR|(ar)?COG|KOG|(N\d+\.H)?OG|VOG|TIGR|PTHR|SM|NF|DUF|K|cd|phrog|fam|family|cluster|group|new)[_-]?\d+\S*",
    re.IGNORECASE,
)
_CODE = re.compile(r"\w\S*[_:]\S+|[A-Za-z]+[.-]?\d\S*")  # UMP_kinase, AGC:PKC or GH13: no word of a protein's name
_TOOL_FIELD = re.compile(
    r"\w+=.*|[\[(|].*|\W+"
    r"|(mol|type|len|length|gene|transcript|chromosome|scaffold|contig|strand|frame|score|loc|range|taxid):.*"
    r"|(\S+[:_])?c?\d+(-|\.\.)\d+(\([+-]\)|:[+-])|\S+:c?\d+(-|\.\.)\d+|\d+\.\.\d+|\d+_?(aa|bp|nt)|\d[\d.]*e-\d+"
    r"|(contig|scaffold|scf|chr|chromosome|node|ctg|utg)[_.-]?\d\S*|chr[XYMIV]+",
    re.IGNORECASE,
)
_STARTS_A_NAME = re.compile(
    r"(hypothetical|putative|probable|uncharacteri[sz]ed|predicted|unnamed|conserved|multispecies|pep|protein)[:,]?",
    re.IGNORECASE,
)
_MAY_START_A_NAME = re.compile(r"DNA|RNA|tRNA|ABC|ATP|[3-6]0S|Chain")
_ANNOTATED = re.compile(r"\bOS=|\bTax=|\[[A-Z][^\]]* [^\]]*\]$")
_NAME_GOES_ON = re.compile(  # the words after the first of "UMP kinase" or "Heat Shock Protein"
    r"\S+ +([\w/'-]+,? +){0,3}?"
    r"(\S*[a-z]{2}ase|protein|subunit|factor|chain|receptor|transporter|regulator|inhibitor|toxin|isoform|homolog)\b",
    re.IGNORECASE,
)
_ISOFORM = re.compile(r"([-._](T|t|P|p|m|i|mRNA[-.]?)?\d+|-[RP][A-Z]+)?")
_EDIT_MARK = re.compile(r" edited=\w+$")


class _Header(NamedTuple):
    id: str
    second: str  # the word after the id
    description: str
    length: int

    @property
    def has_more_words(self) -> bool:
        return self.second != self.description


def _share(test: Callable[[_Header], object], sample: Sequence[_Header]) -> float:
    return sum(bool(test(header)) for header in sample) / len(sample)


def _is_no_label(header: _Header) -> bool:
    if _TOOL_FIELD.fullmatch(header.second) or _STARTS_A_NAME.fullmatch(header.second):
        return True
    return header.has_more_words and bool(_MAY_START_A_NAME.fullmatch(header.second))


def _is_cut_in_two(header: _Header) -> bool:
    """A space inside a field of 1ABC_1|Chain A|Lysozyme ends the id, and what follows is no word of its own."""
    return "|" in header.id and "|" in header.description and (header.has_more_words or "|Chain" in header.id)


def _names_its_gene(header: _Header) -> bool:
    """As in >FUN_01-T1 FUN_01 or >g1.t2 g1."""
    return header.id.startswith(header.second) and bool(_ISOFORM.fullmatch(header.id, len(header.second)))


def _describes_each_record(sample: Sequence[_Header]) -> bool:
    """Tell whether the second words are lengths, gene ids or serial numbers such as locus tags."""
    if _share(lambda header: header.second in (str(header.length), str(header.length + 1)), sample) > 0.5:
        return True
    seconds = {header.second for header in sample}
    if _share(_names_its_gene, sample) > 0.5:
        # Members may well be numbered after their family, as globin_1 and globin_2, but a gene has few isoforms.
        is_numbered = _share(lambda header: header.id[len(header.second) + 1 :].isdecimal(), sample) > 0.5
        return not is_numbered or (2 * len(seconds) > len(sample) and all(re.search(r"\d\d", each) for each in seconds))
    are_serial = len(sample) >= FEWEST_SERIAL_NUMBERS and all(re.search(r"\d{3}", second) for second in seconds)
    return are_serial and len(seconds) >= 0.9 * len(sample)


def _is_label_with_remarks(sample: Sequence[_Header], aligned: bool) -> bool:
    """Tell a family that more words follow from the first word of a protein's name."""
    seconds = len({header.second for header in sample})
    if 2 * seconds > len(sample):
        return False
    if _share(lambda header: header.description.startswith(header.second + "\t"), sample) > 0.9:
        return not aligned  # the scores in an A3M header are parted by tabs too
    if _share(lambda header: _CODE.fullmatch(header.second), sample) > 0.9:
        return not aligned or seconds > 1
    if aligned or _share(lambda header: _ANNOTATED.search(header.description), sample) > 0.5:
        return False
    if _share(lambda header: _NAME_GOES_ON.match(header.description), sample) > 0.2:
        return False
    # A remark differs from one member to the next, or is set off by a bracket or the like. A name is repeated whole.
    is_set_off = _share(lambda header: not header.description[len(header.second) :].lstrip()[:1].isalnum(), sample)
    return is_set_off > 0.9 or 2 * len({header.description for header in sample}) > len(sample)


def family_field(proteins: Proteins, aligned: bool = False) -> str | None:
    """Return the header field that holds the families, or None for a file that has none, such as a proteome."""
    chosen = headers.sample_of(proteins)
    ids, descriptions = proteins.ids[chosen], proteins.descriptions[chosen]
    for field, pattern, values in (
        (headers.EXPORTED_FAMILY, headers.EXPORTED_HEADER, descriptions),
        (headers.PFAM_NAME, headers.PFAM, descriptions),
        (headers.AFTER_SLASH, headers.SCOP_SUFFIX, ids),
    ):
        if 2 * sum(bool(pattern.search(value)) for value in values) > len(values):
            return field

    described = [
        _Header(id_, description.split()[0], _EDIT_MARK.sub("", description), length)
        for id_, description, length in zip(ids, descriptions, proteins.lengths[chosen].tolist(), strict=True)
        if description.strip()
    ]
    sample = [header for header in described if not is_placeholder(header.second)]
    if not sample or 2 * len(described) < len(chosen):
        return None
    if _share(lambda header: _FAMILY_ACCESSION.fullmatch(header.second), sample) > 0.5:
        return headers.SECOND_WORD
    if _share(_is_no_label, sample) > 0.01 or _share(_is_cut_in_two, sample) > 0.5 or _describes_each_record(sample):
        return None
    if _share(lambda header: header.has_more_words, sample) <= 0.1 or _is_label_with_remarks(sample, aligned):
        return headers.SECOND_WORD
    return None
