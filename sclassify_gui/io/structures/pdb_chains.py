"""Find where a new chain starts in PDB text although the chain's letter stays the same, or is blank."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_LOOP = 50  # missing residues
WIDEST_LOOP = 20.0  # the distance between the ends of a missing loop, in angstroms
CA_SPACING = 3.8  # the distance between neighbouring C-alpha atoms, in angstroms

_CA_OR_TER = re.compile(r"^(?:(?:ATOM[ \d]{8}|HETATM.{6}(?=.{5}MSE))(?: CA |CA  ).{38,}|TER\b.*)", re.MULTILINE)
# What counts as a segment id. Some programs keep charges and line numbers in its columns.
_SEGMENT = re.compile(r" *\w*[A-Za-z]\w* *|\d{1,3} *")
_END = re.compile(r"^END *$", re.MULTILINE)
_ATOM = re.compile(r"^ATOM.{8}(.{15})", re.MULTILINE)  # the atom's name, residue and chain
_RESIDUE = slice(17, 27)


class Section(NamedTuple):
    """A part of the file's text in which each letter is one chain."""

    text: str
    segments: dict[str, str]  # the segment id of each chain that has one


class _CAlpha(NamedTuple):
    """The ATOM or HETATM line of a C-alpha atom."""

    line: str

    @property
    def chain(self) -> str:
        """The chain's name, which may be empty."""
        return self.line[20:22].strip()  # as gemmi reads it

    @property
    def segment(self) -> str:
        """The segment id, or an empty text if its columns hold something else."""
        segment = self.line[72:76]
        return segment.strip() if _SEGMENT.fullmatch(segment) else ""

    @property
    def key(self) -> str:
        """The residue's number and insertion code, and the alternate location."""
        return self.line[22:27] + self.line[16]

    def numbers_after(self, other: "_CAlpha") -> int:
        """Return this residue's number minus the other's."""
        return int(self.line[22:26]) - int(other.line[22:26])

    def distance_to(self, other: "_CAlpha") -> float:
        """Return the distance to the other atom, in angstroms."""
        one, two = ([float(atom.line[at : at + 8]) for at in (30, 38, 46)] for atom in (self, other))
        return math.dist(one, two)


def _is_a_gap(last: _CAlpha, atom: _CAlpha) -> bool:
    """Tell whether a TER between these atoms only marks missing residues, as some programs write it."""
    step = atom.numbers_after(last)
    distance = atom.distance_to(last)
    is_loop = step <= LONGEST_LOOP and distance <= WIDEST_LOOP  # with no chain letter, TER is all that parts chains
    return step > 1 and distance <= CA_SPACING * step and (bool(atom.chain) or is_loop)


def _starts_a_chain(last: _CAlpha, atom: _CAlpha, after_ter: bool, seen: set[str]) -> bool:
    """Tell whether the atom starts a new chain. `last` and the keys in `seen` are of the chain with its letter."""
    if last.line[72:76] != atom.line[72:76] and last.segment and atom.segment:
        return True
    try:
        if after_ter:
            return not _is_a_gap(last, atom)
        return atom.key in seen and atom.numbers_after(last) < 0
    except ValueError:  # gemmi will name what is wrong with the line
        return after_ter


def _residue_start(text: str, at: int) -> int:
    """Return where the first line of a residue starts, given where any of its lines does."""
    residue = text[at : at + _RESIDUE.stop][_RESIDUE]
    while at and text[(before := text.rfind("\n", 0, at - 1) + 1) : at][_RESIDUE] == residue:
        if text.startswith("TER", before):
            break
        at = before
    return at


def first_frame(text: str) -> str:
    """Return only the first frame of a trajectory, in which END separates copies of the same atoms.

    Different files that were joined are all kept.
    """
    sections = _END.split(text)
    if sum("ATOM" in section for section in sections) < 2:
        return text
    distinct: dict[str, str] = {}
    for section in sections:
        distinct.setdefault("".join(_ATOM.findall(section)), section)
    return "TER".join(distinct.values())  # gemmi reads nothing after END


def split_at_new_chains(text: str) -> Iterator[Section]:
    """Cut the text at each TER, new segment id or fresh numbering that starts another chain under a used letter."""
    start = 0
    last_atoms: dict[str, _CAlpha] = {}
    seen: dict[str, set[str]] = {}
    ended: set[str] = set()
    chain = None
    for found in _CA_OR_TER.finditer(text):
        if found[0].startswith("TER"):
            if chain is not None:
                ended.add(chain)
            continue
        atom = _CAlpha(found[0])
        chain = atom.chain
        if chain in last_atoms and _starts_a_chain(last_atoms[chain], atom, chain in ended, seen[chain]):
            cut = _residue_start(text, found.start())
            yield Section(text[start:cut], {name: last.segment for name, last in last_atoms.items()})
            start = cut
            last_atoms = {}
            seen = {}
        ended.discard(chain)
        last_atoms[chain] = atom
        seen.setdefault(chain, set()).add(atom.key)
    yield Section(text[start:], {name: last.segment for name, last in last_atoms.items()})
