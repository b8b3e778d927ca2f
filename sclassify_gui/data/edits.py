"""What the user has changed by hand."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sclassify_gui.data.arrays import Hashes

Kind = Literal["renamed", "merged", "split", "moved", "excluded", "restored"]


@dataclass(frozen=True, eq=False)
class Edit:
    """Holds queries or their parts in a family at every cutoff, or gives the family `was` another name."""

    kind: Kind
    family: str = ""  # empty: in none
    keys: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))  # see Annotation.segment_keys
    whole: bool = False  # they were a whole family, so queries that cluster with them at another cutoff follow
    was: str = ""


Edits = tuple[Edit, ...]
