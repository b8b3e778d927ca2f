"""Tell a predicted model, whose B-factor column holds the confidence (pLDDT), from an experimental structure."""

import re

import numpy as np

MIN_PLDDT = 50
CONFIDENT_PLDDT = 70
CONTACT_DISTANCE = 10.0  # angstroms
MAX_SAMPLED = 100
MIN_CONFIDENT_RESIDUES = 16

_SAYS_PREDICTED = re.compile(r"^TITLE +(?:ALPHAFOLD|ESMFOLD)|^_ma_qa_metric", re.MULTILINE)
_SAYS_MEASURED = re.compile(r"^(?:EXPDTA|_exptl\.method)\b(?!.*(?i:theoretical|predict))", re.MULTILINE)
_PREDICTED_NAME = re.compile(r"^AF-|^ranked_\d+$|relaxed_(rank|model)_\d|_rank_\d+_(alphafold|model_\d)")


def as_plddt(values: np.ndarray) -> np.ndarray:
    """Return the values from 0 to 100. ESMFold and others write them from 0 to 1."""
    return values * (100 if values.max(initial=0) <= 1 else 1)


def _contacts(ca_coords: np.ndarray, chosen: np.ndarray) -> float:
    """Return the mean number of residues that lie near a chosen one without being its neighbours in the chain."""
    sample = np.flatnonzero(chosen)[:: np.count_nonzero(chosen) // MAX_SAMPLED + 1]
    near = np.linalg.norm(ca_coords[sample, None] - ca_coords, axis=2) < CONTACT_DISTANCE
    apart_in_chain = abs(sample[:, None] - np.arange(len(ca_coords))) > 4
    return float((near & apart_in_chain).sum(axis=1).mean())


def looks_like_plddt(ca_coords: np.ndarray, values: np.ndarray) -> bool:
    """Tell whether a chain's B-factor column holds pLDDT. `ca_coords` has shape (residues, 3).

    A B-factor is lowest in the packed core. A pLDDT is highest there, and low where the chain touches nothing.
    """
    plddt = as_plddt(values)
    low = plddt < MIN_PLDDT
    high = plddt >= CONFIDENT_PLDDT
    if not low.any() or np.count_nonzero(high) < MIN_CONFIDENT_RESIDUES or plddt.min() <= 0 or plddt.max() > 100:
        return False
    return 2 * _contacts(ca_coords, low) < _contacts(ca_coords, high)


def is_declared_predicted(text: str, stem: str) -> bool | None:
    """Tell whether the file's header, or a name such as AlphaFold and ColabFold give, says that it is predicted.

    Return None if neither says whether it is.
    """
    if _SAYS_PREDICTED.search(text):
        return True
    if _SAYS_MEASURED.search(text):
        return False
    return True if _PREDICTED_NAME.search(stem) else None
