"""The protein chains of a PDB or mmCIF file: the first model, one conformer, and the polymer alone."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.structures import LONGEST_CHAIN, SHORTEST_STRUCTURE, Structures, Traces
from sclassify_gui.io.names import printable
from sclassify_gui.io.structures import plddt
from sclassify_gui.io.structures.pdb_chains import Section, first_frame, split_at_new_chains
from sclassify_gui.io.text import Block, plain_name
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem, counted

STRUCTURE_SUFFIXES = (".pdb", ".ent", ".cif", ".mmcif", ".pdb1")
MAX_CHARACTERS = 128 << 20
MAX_ATOMS = 1_000_000
MAX_CHAINS = 2_000
BACKBONE = ("N", "CA", "C")
# Where each BACKBONE atom usually lies, in angstroms from its C-alpha: along the bisector of the two neighbouring
# C-alphas, across it, and out of their plane.
USUAL_OFFSETS = np.array([[0.79, -1.16, 0.3], [0.0, 0.0, 0.0], [0.79, 1.22, 0.03]])

_ATOMS = re.compile(r"^(?:ATOM  |HETATM|ATOM \d|_atom_site\.)", re.MULTILINE)
_MMCIF = re.compile(r"^[ \t]*_atom_site\.", re.MULTILINE)
_STRUCTURE_LINE = re.compile(
    r"^(?:(?:ATOM[ \d]{2}|HETATM).{24}(?:[ \d-]{4}\.\d{3}){3}|[ \t]*_atom_site\.)", re.MULTILINE
)
_END_OF_MODEL = re.compile(r"^ENDMDL", re.MULTILINE)
_ASTRAL_LABEL = re.compile(r"^REMARK +99 ASTRAL SCOPe?-sccs: (\S+)", re.MULTILINE)


class Chain(NamedTuple):
    """One protein chain as read, with only the residues that have a C-alpha atom."""

    name: str
    sequence: str
    backbone: np.ndarray  # (residues, BACKBONE, 3), with NaN for a missing atom
    b_factors: np.ndarray  # of the C-alpha atoms
    segment: str  # the PDB segment id, if there is one
    note: str = ""


def is_structure_file(path: Path) -> bool:
    """Tell by its name whether the file holds a structure."""
    return plain_name(path).suffix.lower() in STRUCTURE_SUFFIXES


def looks_like_structure(head: Block) -> bool:
    """Tell by its start whether the file holds a structure. CATH's files, for one, have no suffix."""
    text = head.text
    return ("ATOM" in text or "_atom_site." in text) and bool(_STRUCTURE_LINE.search(text.replace("\xa0", " ")))


def stem_of(path: Path) -> str:
    """Return the id that a file gives its structure. The PDB's pdb1abc.ent is 1abc, and ECOD's 12.pdbnum.pdb is 12."""
    name = plain_name(path)
    if not is_structure_file(path):
        return printable(name.name)
    return printable(re.sub(r"^pdb(\d\w{3})\.ent$", r"\1.ent", name.name)[: -len(name.suffix)]).removesuffix(".pdbnum")


@cache
def _one_letter_code(name: str) -> str:
    """Return a residue's letter, which for a modified one is its parent's.

    An unknown residue is X, and one that is known not to be an amino acid gets an empty text.
    """
    import gemmi

    info = gemmi.find_tabulated_residue(name)
    if not (info and info.found()):
        return {"HSD": "H", "HSE": "H", "HSP": "H", "HID": "H", "HIE": "H", "HIP": "H", "CYX": "C"}.get(name, "X")
    return (info.one_letter_code.upper().strip() or "X") if info.is_amino_acid() else ""


def _chain(chain: Any, parents: dict[str, str], segment: str) -> Chain:
    """Convert one of gemmi's chains. `parents` gives the standard residue behind each modified one."""
    import gemmi

    letters = []
    coordinates = []
    b_factors = []
    missing = [np.nan] * 3
    for residue in chain.first_conformer():
        letter = _one_letter_code(parents.get(residue.name, residue.name))
        atoms = [residue.find_atom(name, "*") for name in BACKBONE]
        is_ligand = residue.het_flag == "H" and residue.entity_type != gemmi.EntityType.Polymer
        if letter and atoms[1] and not is_ligand:
            letters.append(letter)
            coordinates.append([atom.pos.tolist() if atom else missing for atom in atoms])
            b_factors.append(atoms[1].b_iso)
    backbone = np.array(coordinates).reshape(-1, 3, 3)
    kept = np.isfinite(backbone[:, 1]).all(axis=1)
    return Chain(chain.name, "".join(np.array(letters, str)[kept]), backbone[kept], np.array(b_factors)[kept], segment)


def _confident_part(chain: Chain) -> Chain:
    """Leave out a predicted chain's doubtful residues, unless too few others are left."""
    kept = plddt.as_plddt(chain.b_factors) >= plddt.MIN_PLDDT
    if not SHORTEST_STRUCTURE <= np.count_nonzero(kept) < len(kept):
        return chain
    return chain._replace(
        sequence="".join(np.array(list(chain.sequence))[kept]),
        backbone=chain.backbone[kept],
        b_factors=chain.b_factors[kept],
        note=f"Left out: {counted(int((~kept).sum()), 'residue')} with pLDDT under {plddt.MIN_PLDDT}.",
    )


def _first_model(blocks: Iterable[Block], path: Path, monitor: Monitor) -> str:
    """Return the text up to the end of the first model. What is too large is refused as soon as that shows."""
    pieces = []
    characters = 0
    atoms = 0
    for block in blocks:
        monitor.check()
        end = _END_OF_MODEL.search(block.text) if "ENDMDL" in block.text else None
        text = block.text[: end.start() if end else None].replace("\xa0", " ")  # as in a web page
        characters += len(text)
        atoms += text.count("\nATOM") + text.count("\nHETATM")
        if characters > MAX_CHARACTERS or atoms > MAX_ATOMS:
            limit = f"{MAX_ATOMS:,} atoms and {MAX_CHARACTERS >> 20} MiB of text"
            raise InputError.at(path, f"It is too large: the limit for a structure is {limit}.")
        pieces.append(text.encode("ascii", "replace").decode())
        if end:
            break
    return "".join(pieces)


def _parsed(text: str, is_mmcif: bool, path: Path) -> Any:
    """Return the text as a gemmi Structure."""
    import gemmi

    try:
        if is_mmcif:
            blocks = [block for block in gemmi.cif.read_string(text) if len(block.find_values("_atom_site.Cartn_x"))]
            structure = gemmi.make_structure_from_block(blocks[0]) if blocks else gemmi.Structure()
        else:  # old files have a line number where the element and charge now stand
            structure = gemmi.read_pdb_string(text, max_line_length=72)
        structure.merge_chain_parts()
        structure.setup_entities()
    except (RuntimeError, ValueError, IndexError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError.at(path, f"It cannot be read as PDB or mmCIF ({reason}).") from None
    if not len(structure):  # gemmi reads no atom from a table that lacks one of the columns that it needs
        raise InputError.at(path, "It cannot be read as mmCIF: its table of atoms lacks a column.")
    return structure


def _chains(text: str, path: Path) -> list[Chain]:
    """Return the chains that hold amino acids."""
    is_mmcif = "_atom_site." in text and bool(_MMCIF.search(text))
    sections = [Section(text, {})] if is_mmcif else list(islice(split_at_new_chains(first_frame(text)), MAX_CHAINS + 1))
    if len(sections) > MAX_CHAINS:
        raise InputError.at(path, f"It is too large: the limit for a structure is {MAX_CHAINS:,} chains.")
    chains: list[Chain] = []
    parents: dict[str, str] = {}
    for section in sections:
        structure = _parsed(section.text, is_mmcif, path)
        parents |= {each.res_id.name: each.parent_comp_id for each in structure.mod_residues if each.parent_comp_id}
        chains += [_chain(chain, parents, section.segments.get(chain.name, "")) for chain in structure[0]]
    return [chain for chain in chains if chain.sequence]


def _chain_names(chains: list[Chain]) -> list[str]:
    """Return a name for each chain. Those that share a letter, or have none, go by segment id or are numbered."""
    uses = Counter(chain.name for chain in chains)
    names = [chain.name if chain.name and uses[chain.name] == 1 else chain.segment or chain.name for chain in chains]
    uses = Counter(names)
    seen = Counter[str]()
    for index, name in enumerate(names):
        if uses[name] > 1 or not name:
            seen[name] += 1
            names[index] = f"{name}{seen[name]}"
    return names


def _with_missing_atoms(backbone: np.ndarray) -> np.ndarray:
    """Return the backbone with each missing N or C atom put at its usual offset from the C-alpha."""

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)

    ca_coords = backbone[:, 1]
    back = unit(ca_coords[:-2] - ca_coords[1:-1])
    forward = unit(ca_coords[2:] - ca_coords[1:-1])
    bisector = unit(back + forward)
    across = unit(forward - back)
    inner_frames = np.stack([bisector, across, np.cross(bisector, across)], axis=1)
    frames = np.pad(inner_frames, ((1, 1), (0, 0), (0, 0)), "edge")  # each end residue takes its neighbour's frame
    return np.where(np.isnan(backbone), ca_coords[:, None] + USUAL_OFFSETS @ frames, backbone)


@cache
def _encoder() -> Any:
    import mini3di

    return mini3di.Encoder()


def _3di_states(backbone: np.ndarray) -> np.ndarray:
    """Return each residue's state in Foldseek's 3Di alphabet."""
    backbone = _with_missing_atoms(backbone - backbone[:, 1].mean(axis=0))
    n_coords, ca_coords, c_coords = backbone.transpose(1, 0, 2)
    no_cb_coords = np.full_like(ca_coords, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(_encoder().encode_atoms(ca_coords, no_cb_coords, n_coords, c_coords).filled())


def _record(id_: str, path: Path, sequence: str, label: str, note: str) -> Proteins:
    ids, labels, notes, files = (texts([each]) for each in (id_, label, note, str(path)))
    residues = np.frombuffer(sequence.encode(), np.uint8)
    problems = (Problem(str(path), 0, id_, note),) if note else ()
    return Proteins(ids, labels, notes, files, np.zeros(1, np.int64), np.array([len(sequence)]), residues, problems)


def skipped_record(id_: str, path: Path, note: str) -> Structures:
    """Return an empty record that stands for a file that could not be read. The note says why."""
    return Structures.unsolved(_record(id_, path, "", "", note))


def _as_structure(chain: Chain, id_: str, label: str, path: Path) -> Structures:
    """Return the chain as one record, which has only a sequence if its coordinates cannot be used."""
    size = len(chain.sequence)
    ca_coords = chain.backbone[:, 1]
    if size > LONGEST_CHAIN:  # it is skipped later, like a sequence of that length
        return Structures.unsolved(_record(id_, path, chain.sequence, label, ""))
    if size < SHORTEST_STRUCTURE or not 0 < np.ptp(ca_coords, axis=0).max() < 1e5:
        why = (
            f"it has under {SHORTEST_STRUCTURE} residues"
            if size < SHORTEST_STRUCTURE
            else "its atoms have no real coordinates"
        )
        return Structures.unsolved(_record(id_, path, chain.sequence, label, f"Used as a sequence alone: {why}."))
    proteins = _record(id_, path, chain.sequence, label, chain.note)
    return Structures(proteins, Traces(ca_coords.astype(np.float32), _3di_states(chain.backbone), np.ones(1, bool)))


def read_chains(path: Path, blocks: Iterable[Block], monitor: Monitor) -> Structures:
    """Read a record for each protein chain of a structure file.

    A lone chain is named after its file, and each of several after the file and the chain, as in 1abc_A. A record's
    description is the SCOP label of an ASTRAL file, and otherwise empty.
    """
    text = _first_model(blocks, path, monitor)
    if not _ATOMS.search(text):
        raise InputError.at(path, "It holds no atoms.")
    if not (chains := _chains(text, path)):
        raise InputError.at(path, "It holds no amino acid with a C-alpha atom.")
    stem = stem_of(path)
    remark = _ASTRAL_LABEL.search(text)
    label = remark[1] if remark else ""
    is_predicted = plddt.is_declared_predicted(text, stem)
    if is_predicted is None:
        is_predicted = any(plddt.looks_like_plddt(chain.backbone[:, 1], chain.b_factors) for chain in chains)
    if is_predicted:
        chains = list(map(_confident_part, chains))
    ids = [f"{stem}_{name}" for name in _chain_names(chains)] if len(chains) > 1 else [stem]
    found = [_as_structure(chain, id_, label, path) for chain, id_ in zip(chains, ids, strict=True)]
    return Structures.join(found)
