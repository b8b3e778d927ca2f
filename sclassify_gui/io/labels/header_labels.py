"""Tell whether FASTA headers give families, or only what a database or an annotation tool wrote there."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sclassify_gui.data.labels import is_placeholder
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.labels import headers

FEWEST_SERIAL_NUMBERS = 4

_FAMILY_ACCESSION = re.compile(
    r"[a-l](\.\d+){3}|\d+(\.\d+){2,}"
    r"|(PF|pfam|IPR|(ar)?COG|KOG|(N\d+\.H)?OG|VOG|TIGR|PTHR|PIRSF|SSF|SM|smart|MF|NF|DUF|phrog"
    r"|CYP|GH|GT|CBM|fam|family|cluster|group|new)[_-]?\d+\S*|(K|cd|cl)\d{4}\S*",
    re.IGNORECASE,
)
_JOINED_WORDS = re.compile(r"\w\S*[_:]\S+")  # UMP_kinase or AGC:PKC, which no protein's name starts with
_NUMBERED_WORD = re.compile(r"[A-Za-z]+[.-]?\d\S*")  # PL1 is a family, but CD4 may start a name
_TOOL_FIELD = re.compile(r"\w+=.*|[\[({|>].*|\W+")
# One family among others may be called CHR1 or type:I, so these count only where most headers have them.
_USUAL_TOOL_FIELD = re.compile(
    r"(mol|type|len|length|gene|geneid|transcript|chromosome|scaffold|contig|strand|frame|score|loc|range"
    r"|taxid|ox|e?aed|qi):.*"
    r"|(\S+[:_])?c?\d+(-|\.\.)\d+(\([+-]\)|:[+-])|(\S+:)?c?\d+(-|\.\.)\d+|\d+_?(aa|bp|nt)|\d[\d.]*e-\d+"
    r"|(contig|scaffold|scf|chr|chromosome|node|ctg|utg)[_.-]?\d\S*|chr[XYMIV]+|k\d{2,3}_\d+"
    r"|N[CZTW]_[A-Z]*\d{6,}(\.\d+)?|[A-Z]{1,6}\d{6,}\.\d+",
    re.IGNORECASE,
)
_STARTS_A_NAME = re.compile(
    r"(hypothetical|putative|probable|uncharacteri[sz]ed|predicted|unnamed|conserved|multispecies|pep|protein)[:,]?",
    re.IGNORECASE,
)
_IS_A_NAME = re.compile(  # of a protein or of an organism
    r"(DNA|RNA|tRNA|ABC|ATP|[3-6]0S|Chain) \S|\S+ (domain-containing|family protein)"
    r"|(?i:cytochrome (P450|[a-f]\d*)|histone H\d\w*)\b"
    r"|[A-Z][a-z]*\.? (sp\.|sapiens|musculus|coli|cerevisiae|thaliana|melanogaster|elegans|subtilis|rerio)"
)
_ANNOTATION = re.compile(r"\s(OS=|Tax=|\[[A-Z][^\]]* [^\]]*\]$)")
_NAME_GOES_ON = re.compile(  # the words after the first of "UMP kinase" or "Heat Shock Protein"
    r"\S+ +([\w/'-]+,? +){0,3}?"
    r"(\S*[a-z]{2}ase|protein|subunit|factor|chain|receptor|transporter|regulator|inhibitor|toxin|isoform|homolog)\b",
    re.IGNORECASE,
)
_ISOFORM = re.compile(r"([-._](T|t|P|p|m|i|mRNA[-.]?)?\d+|-[RP][A-Z]+)?")
_SERIAL_NUMBER = re.compile(r"\D\d{3}|\d{5}")
_EDIT_MARK = re.compile(r" edited=\w+$")


class _Header(NamedTuple):
    """One FASTA header, with the length of its sequence."""

    id: str
    second_word: str  # the word after the id
    description: str
    length: int

    @property
    def has_more_words(self) -> bool:
        """Whether anything follows the second word."""
        return self.second_word != self.description

    @property
    def remark(self) -> str:
        """The text after the second word."""
        return self.description[len(self.second_word) :].lstrip()


def _share(test: Callable[[_Header], object], sample: Sequence[_Header]) -> float:
    """Return the fraction of the headers that pass the test."""
    return sum(bool(test(header)) for header in sample) / len(sample)


def _is_no_label(header: _Header) -> bool:
    """Tell whether the second word is a tool's field, or starts the name of a protein or an organism."""
    is_word = _TOOL_FIELD.fullmatch(header.second_word) or _STARTS_A_NAME.fullmatch(header.second_word)
    return bool(is_word or _IS_A_NAME.match(header.description))


def _is_accession(header: _Header) -> bool:
    return bool(_FAMILY_ACCESSION.fullmatch(header.second_word)) and not _IS_A_NAME.match(header.description)


def _is_cut_in_two(header: _Header) -> bool:
    """Tell whether a space inside a field cut the id short, as in >1ABC_1|Chain A|Lysozyme."""
    has_bar = bool(re.search(r"\S\|\S", header.description))
    return "|" in header.id and has_bar and (header.has_more_words or "|Chain" in header.id)


def _names_its_gene(header: _Header) -> bool:
    """Tell whether the second word is the gene of which the id is an isoform, as in >FUN_01-T1 FUN_01 or >g1.t2 g1."""
    gene = header.second_word
    is_isoform = header.id.startswith(gene) and bool(_ISOFORM.fullmatch(header.id, len(gene)))
    return is_isoform and (header.id == gene or any(map(str.isdigit, gene)))


def _describes_each_record(sample: Sequence[_Header]) -> bool:
    """Tell whether the second words are lengths, gene ids or serial numbers such as locus tags."""
    if _share(lambda header: header.second_word in (str(header.length), str(header.length + 1)), sample) > 0.5:
        return True
    second_words = {header.second_word for header in sample}
    if _share(_names_its_gene, sample) > 0.5:
        # Members may well be numbered after their family, as globin_1 and globin_2, but a gene has few isoforms.
        is_numbered = _share(lambda header: header.id[len(header.second_word) + 1 :].isdecimal(), sample) > 0.5
        if not is_numbered:
            return True
        return 2 * len(second_words) > len(sample) and all(re.search(r"\d\d", word) for word in second_words)
    are_serial = len(sample) >= FEWEST_SERIAL_NUMBERS and all(map(_SERIAL_NUMBER.search, second_words))
    return are_serial and len(second_words) >= 0.9 * len(sample)


def _is_label_with_remarks(sample: Sequence[_Header], aligned: bool) -> bool:
    """Tell whether the second words are families with remarks after them, and not the starts of proteins' names."""
    distinct_words = len({header.second_word for header in sample})
    if 2 * distinct_words > len(sample) or (aligned and distinct_words == 1):
        return False
    if _share(lambda header: header.description.startswith(header.second_word + "\t"), sample) > 0.9:
        are_scores = _share(lambda header: header.second_word[0].isdigit(), sample) > 0.5  # as in ColabFold's A3M files
        return not (aligned and are_scores)
    if _share(lambda header: _JOINED_WORDS.fullmatch(header.second_word), sample) > 0.9:
        return True
    is_set_off = _share(lambda header: not header.remark[:1].isalnum(), sample) > 0.9  # by a bracket or the like
    is_annotated = _share(lambda header: _ANNOTATION.search(header.description), sample) > 0.5
    is_name = _share(lambda header: _NAME_GOES_ON.match(header.description), sample) > 0.2
    if _share(lambda header: _NUMBERED_WORD.fullmatch(header.second_word), sample) > 0.9:
        is_alone = _share(lambda header: _ANNOTATION.match(" " + header.remark), sample) > 0.9
        return is_alone or not (is_annotated or is_name)
    if is_annotated or is_name:
        return False
    # A remark differs from one member to the next, or is set off. A name is repeated whole.
    return is_set_off or (not aligned and 2 * len({header.description for header in sample}) > len(sample))


def family_field(proteins: Proteins, aligned: bool = False) -> str | None:
    """Return the header field that holds the families, or None for a file that has none, such as a proteome."""
    chosen = headers.sample_of(proteins)
    ids = proteins.ids[chosen]
    descriptions = proteins.descriptions[chosen]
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
    sample = [header for header in described if not is_placeholder(header.second_word)]
    if not sample or 2 * len(described) < len(chosen):
        return None
    if _share(_is_accession, sample) > 0.5:
        return headers.SECOND_WORD
    if _share(_is_no_label, sample) > 0.01 or _describes_each_record(sample):
        return None
    if _share(lambda header: _USUAL_TOOL_FIELD.fullmatch(header.second_word) or _is_cut_in_two(header), sample) > 0.7:
        return None
    if _share(lambda header: header.has_more_words, sample) <= 0.1 or _is_label_with_remarks(sample, aligned):
        return headers.SECOND_WORD
    return None
