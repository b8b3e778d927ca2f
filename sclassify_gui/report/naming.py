"""Suggest a name for a new family: the phrase that its members' descriptions have most in common."""

import math
import re
from collections import Counter
from functools import lru_cache

from sclassify_gui.io.labels.headers import EXPORTED_HEADER

MOST_DESCRIPTIONS = 24  # that are read of one family
LONGEST_DESCRIPTION = 1_000  # characters that are read
LONGEST_PHRASE = 10  # words
LEAST_SHARE = 0.3  # of the descriptions that say anything

# What databases and gene finders put round a protein's name.
_NOT_THE_NAME = re.compile(
    r"""\b(OS|OX|GN|PE|SV|n|Tax|TaxID|RepID)=.*  # UniProt and UniRef
    | \[([^][]|\[[^][]*\])*\]\s*$ | \[\w+=[^][]*\]  # NCBI's organism, and its fields
    | \{.*\}  # ASTRAL's organism
    | (^|\s)\#\s.*  # Prodigal
    | \((EC\s[^()]*|Fragments?|[-+])\) | ,\spartial | \bisoform\s\w+
    | ^((MULTISPECIES|LOW\sQUALITY\sPROTEIN|PREDICTED|MAG|TPA\w*):?\s)+
    | RecName:\sFull= | ;\s(AltName|Short|Flags).* | \S+=\S*
    | (?<!\S)(\w*_\w*|e?AED|QI|mol|type|len|length|score|gene|transcript|chromosome|scaffold|contig|supercontig):\S+""",
    re.VERBOSE,
)
_FIELD_WITH_THE_NAME = re.compile(r"\[protein=([^][]*)\]|\bdescription:([^[]*)")  # NCBI's coding sequences; Ensembl
_HEDGE = re.compile("putative|probable|possible|predicted|conserved|uncharacteri[sz]ed", re.IGNORECASE)
_EMPTY_WORD = re.compile(
    "proteins?|hypothetical|unknown|unnamed|function|product|domain(-containing)?|containing|(super)?family|subunit"
    "|chain|component|homolog(ue)?|like|type|isoform|precursor|fragment|large|small|alpha|beta|gamma|inner|outer|pep|orf",
    re.IGNORECASE,
)
_JOINING_WORDS = frozenset(["of", "and", "or", "the", "for", "in", "to", "with"])
_ADJECTIVE = re.compile(r".*(onal|omal|ial|ic|ive|ory|-type|-binding|-dependent|-specific)", re.IGNORECASE)
_GENE_OR_NUMBER = re.compile(r"[\W\d_]+|.|Y[a-z]{2}[A-Z]|[A-Za-z]+_?\d{3,}\w*")  # such as 2, A, YbaB or MG_123


def _says_something(word: str) -> bool:
    is_unknown_domain = word.startswith(("DUF", "UPF"))
    is_empty = _EMPTY_WORD.fullmatch(word) or word.lower() in _JOINING_WORDS or _GENE_OR_NUMBER.fullmatch(word)
    return is_unknown_domain or not is_empty


def _phrases(description: str) -> dict[str, str]:
    """Return each run of words in a protein's name that could name a family, by its text in lower case."""
    description = EXPORTED_HEADER.sub("", description[:LONGEST_DESCRIPTION])
    if field := _FIELD_WITH_THE_NAME.search(description):
        description = field[1] or field[2] or ""
    words = [word.strip(",;:.") for word in _NOT_THE_NAME.sub(" ", description).split()]
    words = [word for word in words if word and not _HEDGE.fullmatch(word)][: 2 * LONGEST_PHRASE]
    says_something = list(map(_says_something, words))
    found = {}
    for start in range(len(words)):
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1):
            phrase = " ".join(words[start:end])
            last = words[end - 1]
            dangles = words[start] in _JOINING_WORDS or last in _JOINING_WORDS or _ADJECTIVE.fullmatch(last)
            if any(says_something[start:end]) and not dangles and phrase.count("(") == phrase.count(")"):
                found[phrase.lower()] = phrase
    return found


@lru_cache(maxsize=100_000)  # most families stay the same when a threshold moves
def suggested_name(descriptions: tuple[str, ...]) -> str:
    """Return a name for the family of proteins with these descriptions, or nothing if they do not agree on one."""
    informative = [phrases for phrases in map(_phrases, descriptions) if phrases]
    counts = Counter(key for phrases in informative for key in phrases)
    least = max(LEAST_SHARE * len(informative), min(2, len(informative)))
    # A longer phrase says more, and is worth the loss of a few members.
    merits = {key: count * math.sqrt(1 + key.count(" ")) for key, count in counts.items() if count >= least}
    best = max(sorted(merits), key=merits.__getitem__, default="")
    return next((phrases[best] for phrases in informative if best in phrases), "")
