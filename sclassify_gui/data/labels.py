"""What counts as a family's name, and when two names are the same."""

import re
import unicodedata

# "nil" and "TBD" are not among these, because Pfam has families of those names.
_PLACEHOLDER = re.compile(
    r"[\W_]*|[#<(\[]?(n[./]?a\.?|n[./]?d\.?|nan|null|none|missing|empty|blank)[>)\]]?|\\N|-1|na_character_"
    r"|#[¡¿]?[\w/]+[!?]|#(n/[bd]|nv|i/t|n/a n/a)"  # a spreadsheet's errors, in any language
    r"|no_[xhtf]_name|f_unclassified"
    r"|(unknown|unassigned|unclassified|unannotated|unlabell?ed|undefined|undetermined)([ _](family|function))?"
    r"|not[ _](available|applicable|assigned|classified|determined|found|known)"
    r"|no[ _]?(hits?|match|family|label|data|annotation)([ _]found)?"
    r"|(conserved[ _])?(hypothetical|uncharacteri[sz]ed|unknown|unnamed|predicted)[ _]protein([ _]product)?"
    r"|protein of unknown function",
    re.IGNORECASE,
)
_MADE_UP = re.compile(r"((?:.+\.)?new_\d+|curated_\d+)(?:#\d+)?")
_SPACING = re.compile(r"(?<!\d) | (?!\d)")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u00ad\u2060]")


def tidy_label(label: str) -> str:
    """Make labels that look the same equal, whatever their spaces and accents are made of."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", label).split()))


def is_placeholder(label: str) -> bool:
    """Tell whether this is one of the ways of writing that there is no label, such as NA, - or #N/A."""
    return bool(_PLACEHOLDER.fullmatch(label))


def spelling_key(label: str) -> str:
    """Return what is equal for labels that differ only in case or spacing. A space between digits still counts."""
    return _SPACING.sub("", tidy_label(label)).casefold()


def made_up_stem(name: str) -> str | None:
    """Return new_1 for new_1 or new_1#2, and None for a name that SClassify did not make up."""
    found = _MADE_UP.fullmatch(name)
    return found[1] if found else None
