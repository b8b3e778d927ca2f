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
from sclassify_gui.io.structures.pdb_chains import Part, first_frame, parts_of
from sclassify_gui.io.text import Block, plain_name
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem, counted

STRUCTURE_SUFFIXES = (".pdb", ".ent", ".cif", ".mmcif", ".pdb1")
MAX_CHARACTERS = 128 << 20
MAX_ATOMS = 1_000_000
MAX_CHAINS = 2_000
BACKBONE = ("N", "CA", "C")
# Where N and C usually lie: along the bisector of the two neighbouring C-alphas, across it, and out of their plane.
USUAL_PLACES = np.array([[0.79, -1.16, 0.3], [0.0, 0.0, 0.0], [0.79, 1.22, 0.03]])

_ATOMS = re.compile(r"^(?:ATOM  |HETATM|ATOM \d|_atom_site\.)", re.MULTILINE)
_MMCIF = re.compile(r"^[ \t]*_atom_site\.", re.MULTILINE)
_STRUCTURE_LINE = re.compile(
    r"^(?:(?:ATOM[ \d]{2}|HETATM).{24}(?:[ \d-]{4}\.\d{3}){3}|[ \t]*_atom_site\.)", re.MULTILINE
)
_END_OF_MODEL = re.compile(r"^ENDMDL", re.MULTILINE)
_ASTRAL_LABEL = re.compile(r"^REMARK +99 ASTRAL SCOPe?-sccs: (\S+)", re.MULTILINE)


class Chain(NamedTuple):
    name: str
    sequence: str
    backbone: np.ndarray  # (residues, BACKBONE, 3), with NaN for a missing atom
    b_factors: np.ndarray  # of the C-alpha atoms
    segment: str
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
def _letter(name: str) -> str:
    """A modified residue has its parent's. Empty for what is known to be no amino acid."""
    import gemmi

    info = gemmi.find_tabulated_residue(name)
    if not (info and info.found()):
        return {"HSD": "H", "HSE": "H", "HSP": "H", "HID": "H", "HIE": "H", "HIP": "H", "CYX": "C"}.get(name, "X")
    return (info.one_letter_code.upper().strip() or "X") if info.is_amino_acid() else ""


def _chain(chain: Any, parents: dict[str, str], segment: str) -> Chain:
    import gemmi

    letters, places, b_factors, missing = [], [], [], [np.nan] * 3
    for residue in chain.first_conformer():
        letter = _letter(parents.get(residue.name, residue.name))
        atoms = [residue.find_atom(name, "*") for name in BACKBONE]
        is_ligand = residue.het_flag == "H" and residue.entity_type != gemmi.EntityType.Polymer
        if letter and atoms[1] and not is_ligand:
            letters.append(letter)
            places.append([atom.pos.tolist() if atom else missing for atom in atoms])
            b_factors.append(atoms[1].b_iso)
    backbone = np.array(places).reshape(-1, 3, 3)
    kept = np.isfinite(backbone[:, 1]).all(axis=1)
    return Chain(chain.name, "".join(np.array(letters, str)[kept]), backbone[kept], np.array(b_factors)[kept], segment)


def _confident_part(chain: Chain) -> Chain:
    """Leave out a predicted chain's doubtful residues, unless too few others are left."""
    kept = plddt.as_plddt(chain.b_factors) >= plddt.LEAST_PLDDT
    if not SHORTEST_STRUCTURE <= np.count_nonzero(kept) < len(kept):
        return chain
    return chain._replace(
        sequence="".join(np.array(list(chain.sequence))[kept]),
        backbone=chain.backbone[kept],
        b_factors=chain.b_factors[kept],
        note=f"Left out: {counted(int((~kept).sum()), 'residue')} with pLDDT under {plddt.LEAST_PLDDT}.",
    )


def _first_model(blocks: Iterable[Block], path: Path, monitor: Monitor) -> str:
    """Return the text up to the end of the first model. What is too large is refused as soon as that shows."""
    texts_, characters, atoms = [], 0, 0
    for block in blocks:
        monitor.check()
        end = _END_OF_MODEL.search(block.text) if "ENDMDL" in block.text else None
        text = block.text[: end and end.start()].replace("\xa0", " ")  # as in a web page
        characters += len(text)
        atoms += text.count("\nATOM") + text.count("\nHETATM")
        if characters > MAX_CHARACTERS or atoms > MAX_ATOMS:
            limit = f"{MAX_ATOMS:,} atoms and {MAX_CHARACTERS >> 20} MiB of text"
            raise InputError.at(path, f"It is too large: the limit for a structure is {limit}.")
        texts_.append(text.encode("ascii", "replace").decode())
        if end:
            break
    return "".join(texts_)


def _parsed(text: str, is_mmcif: bool, path: Path) -> Any:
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
    is_mmcif = "_atom_site." in text and bool(_MMCIF.search(text))
    parts = [Part(text, {})] if is_mmcif else list(islice(parts_of(first_frame(text)), MAX_CHAINS + 1))
    if len(parts) > MAX_CHAINS:
        raise InputError.at(path, f"It is too large: the limit for a structure is {MAX_CHAINS:,} chains.")
    chains: list[Chain] = []
    parents: dict[str, str] = {}
    for part in parts:
        structure = _parsed(part.text, is_mmcif, path)
        parents |= {each.res_id.name: each.parent_comp_id for each in structure.mod_residues if each.parent_comp_id}
        chains += [_chain(chain, parents, part.segments.get(chain.name, "")) for chain in structure[0]]
    return [chain for chain in chains if chain.sequence]


def _chain_names(chains: list[Chain]) -> list[str]:
    """Chains that share a letter, or have none, go by their segment ids, or else are numbered."""
    uses = Counter(chain.name for chain in chains)
    names = [chain.name if chain.name and uses[chain.name] == 1 else chain.segment or chain.name for chain in chains]
    uses, seen = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        if uses[name] > 1 or not name:
            seen[name] += 1
            names[index] = f"{name}{seen[name]}"
    return names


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
    return Structures(proteins, Traces(alphas.astype(np.float32), _states(chain.backbone), np.ones(1, bool)))


def read_chains(path: Path, blocks: Iterable[Block], monitor: Monitor) -> Structures:
    """One chain is named after its file, and each of several after the file and itself. The description is a label."""
    text = _first_model(blocks, path, monitor)
    if not _ATOMS.search(text):
        raise InputError.at(path, "It holds no atoms.")
    if not (chains := _chains(text, path)):
        raise InputError.at(path, "It holds no amino acid with a C-alpha atom.")
    stem, label = stem_of(path), _ASTRAL_LABEL.search(text)
    is_predicted = plddt.is_declared_predicted(text, stem)
    if is_predicted is None:
        is_predicted = any(plddt.looks_like_plddt(chain.backbone[:, 1], chain.b_factors) for chain in chains)
    if is_predicted:
        chains = list(map(_confident_part, chains))
    ids = [f"{stem}_{name}" for name in _chain_names(chains)] if len(chains) > 1 else [stem]
    found = [_as_structure(chain, id_, label[1] if label else "", path) for chain, id_ in zip(chains, ids, strict=True)]
    return Structures.join(found)
