"""The protein chains of a PDB or mmCIF file: the first model, one conformer, and the polymer alone."""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.formats.text import plain_name, read_blocks, source_of
from sclassify_gui.model.problems import InputError, Problem, counted
from sclassify_gui.model.proteins import Proteins, texts
from sclassify_gui.model.structures import LONGEST_CHAIN, SHORTEST_STRUCTURE, Structures

STRUCTURE_SUFFIXES = (".pdb", ".ent", ".cif", ".mmcif", ".pdb1")
LEAST_PLDDT = 50
BACKBONE = ("N", "CA", "C")
# Where N and C usually lie: along the bisector of the two neighbouring C-alphas, across it, and out of their plane.
USUAL_PLACES = np.array([[0.79, -1.16, 0.3], [0.0, 0.0, 0.0], [0.79, 1.22, 0.03]])

_ATOMS = re.compile(r"^(?:ATOM  |HETATM|ATOM \d|_atom_site\.)", re.MULTILINE)
_MMCIF = re.compile(r"^\s*_atom_site\.", re.MULTILINE)
_PREDICTED = re.compile(r"^TITLE +(?:ALPHAFOLD|ESMFOLD)|^_ma_qa_metric", re.MULTILINE)
_ASTRAL_LABEL = re.compile(r"^REMARK +99 ASTRAL SCOPe?-sccs: (\S+)", re.MULTILINE)


class NoAtoms(InputError):
    """The file is readable, but holds no structure."""


class Chain(NamedTuple):
    name: str
    sequence: str
    backbone: np.ndarray  # (residues, BACKBONE, 3), with NaN for a missing atom
    note: str


def is_structure_file(path: Path) -> bool:
    return plain_name(path).suffix.lower() in STRUCTURE_SUFFIXES


def stem_of(path: Path) -> str:
    """The archive's pdb1abc.ent is 1abc."""
    name = plain_name(path)
    return (
        re.sub(r"^pdb(\d\w{3})\.ent$", r"\1.ent", name.name)[: -len(name.suffix)]
        if is_structure_file(path)
        else name.name
    )


@cache
def _letter(name: str) -> str:
    """A modified residue has its parent's. Empty for what is known to be no amino acid."""
    import gemmi

    info = gemmi.find_tabulated_residue(name)
    if not (info and info.found()):
        return {"HSD": "H", "HSE": "H", "HSP": "H", "HID": "H", "HIE": "H", "HIP": "H", "CYX": "C"}.get(name, "X")
    return (info.one_letter_code.upper().strip() or "X") if info.is_amino_acid() else ""


def _chain(chain: Any, parents: dict[str, str], predicted: bool) -> Chain:
    import gemmi

    letters, places, trust, missing = [], [], [], [np.nan] * 3
    for residue in chain.first_conformer():
        letter = _letter(parents.get(residue.name, residue.name))
        atoms = [residue.find_atom(name, "*") for name in BACKBONE]
        is_ligand = residue.het_flag == "H" and residue.entity_type != gemmi.EntityType.Polymer
        if letter and atoms[1] and not is_ligand:
            letters.append(letter)
            places.append([atom.pos.tolist() if atom else missing for atom in atoms])
            trust.append(atoms[1].b_iso)
    backbone, plddt = np.array(places).reshape(-1, 3, 3), np.array(trust)
    kept, note = np.isfinite(backbone[:, 1]).all(axis=1), ""
    sure = plddt * (100 if plddt.max(initial=0) <= 1 else 1) >= LEAST_PLDDT
    if predicted and SHORTEST_STRUCTURE <= np.count_nonzero(sure) < len(sure):
        kept, note = (
            kept & sure,
            f"Left out: {counted(int((~sure).sum()), 'residue')} with pLDDT under {LEAST_PLDDT}.",
        )
    return Chain(chain.name, "".join(np.array(letters, str)[kept]), backbone[kept], note)


def _parsed(text: str, path: Path) -> Any:
    import gemmi

    try:
        if _MMCIF.search(text):
            blocks = [block for block in gemmi.cif.read_string(text) if len(block.find_values("_atom_site.Cartn_x"))]
            structure = gemmi.make_structure_from_block(blocks[0])
        else:  # old files have a line number where the element and charge now stand
            structure = gemmi.read_pdb_string(text.encode("ascii", "replace"), max_line_length=72)
        structure.merge_chain_parts()
        structure.setup_entities()
        structure[0]
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError.at(path, f"It cannot be read as PDB or mmCIF ({str(error).splitlines()[0]}).") from None
    return structure


def _completed(backbone: np.ndarray) -> np.ndarray:
    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)

    alphas = backbone[:, 1]
    back, forward = unit(alphas[:-2] - alphas[1:-1]), unit(alphas[2:] - alphas[1:-1])
    bisector, across = unit(back + forward), unit(forward - back)
    frames = np.pad(np.stack([bisector, across, np.cross(bisector, across)], axis=1), ((1, 1), (0, 0), (0, 0)), "edge")
    return np.where(np.isnan(backbone), alphas[:, None] + USUAL_PLACES @ frames, backbone)


@cache
def _encoder() -> Any:
    import mini3di

    return mini3di.Encoder()


def _states(backbone: np.ndarray) -> np.ndarray:
    backbone = _completed(backbone - backbone[:, 1].mean(axis=0))
    nitrogens, alphas, carbons = backbone.transpose(1, 0, 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(_encoder().encode_atoms(alphas, np.full_like(alphas, np.nan), nitrogens, carbons).filled())


def _record(id_: str, path: Path, sequence: str, label: str, note: str) -> Proteins:
    ids, labels, notes, files = (texts([each]) for each in (id_, label, note, str(path)))
    residues, problems = np.frombuffer(sequence.encode(), np.uint8), (Problem(str(path), 0, id_, note),) * bool(note)
    return Proteins(ids, labels, notes, files, np.zeros(1, np.int64), np.array([len(sequence)]), residues, problems)


def unread(id_: str, path: Path, note: str) -> Structures:
    return Structures.unsolved(_record(id_, path, "", "", note))


def _as_structure(chain: Chain, id_: str, label: str, path: Path) -> Structures:
    size, alphas = len(chain.sequence), chain.backbone[:, 1]
    if size > LONGEST_CHAIN:  # it is skipped later, like a sequence of that length
        return Structures.unsolved(_record(id_, path, chain.sequence, label, ""))
    if size < SHORTEST_STRUCTURE or not 0 < np.ptp(alphas, axis=0).max() < 1e5:
        why = (
            f"it has under {SHORTEST_STRUCTURE} residues"
            if size < SHORTEST_STRUCTURE
            else "its atoms have no real places"
        )
        return Structures.unsolved(_record(id_, path, chain.sequence, label, f"Used as a sequence alone: {why}."))
    proteins = _record(id_, path, chain.sequence, label, chain.note)
    return Structures(proteins, alphas.astype(np.float32), _states(chain.backbone), np.ones(1, bool))


def read_chains(path: Path) -> Structures:
    """One chain is named after its file, and each of several after the file and itself. The description is a label."""
    text = "".join(block.text for block in read_blocks(path)).replace("\xa0", " ")  # as in a web page
    if not _ATOMS.search(text):
        raise NoAtoms.at(path, "It holds no atoms.")
    structure, stem, label = _parsed(text, path), stem_of(path), _ASTRAL_LABEL.search(text)
    parents = {each.res_id.name: each.parent_comp_id for each in structure.mod_residues if each.parent_comp_id}
    predicted = bool(_PREDICTED.search(text)) or stem.startswith("AF-")
    chains = [_chain(chain, parents, predicted) for chain in structure[0]]
    chains = [chain for chain in chains if chain.sequence]
    if not chains:
        raise InputError.at(path, "It holds no amino acid with a C-alpha atom.")
    ids = [f"{stem}_{chain.name}" if len(chains) > 1 else stem for chain in chains]
    found = [_as_structure(chain, id_, label[1] if label else "", path) for chain, id_ in zip(chains, ids, strict=True)]
    return Structures.join(found).but(sources=(source_of(path),))
