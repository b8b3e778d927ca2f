"""What the user asks for."""

from dataclasses import dataclass
from pathlib import Path

from sclassify_gui.model.choices import METHODS, RULES, Method, Rule
from sclassify_gui.model.hits import LOOSEST_CUTOFF, TIGHTEST_CUTOFF
from sclassify_gui.model.problems import InputError

NAMED_CUTOFFS = {"auto": None, "domains": 0.1, "full-length": 1e-30}


def parse_cutoff(value: str | float | None, loosest: float = LOOSEST_CUTOFF) -> float | None:
    """None stands for auto."""
    if value is None:
        return None
    text = "".join(str(value).lower().split()).replace("\N{MINUS SIGN}", "-")
    if text in NAMED_CUTOFFS:
        return NAMED_CUTOFFS[text]
    try:
        cutoff = float(("1" if text.startswith("e") else "") + text.replace(",", "."))
    except ValueError:
        cutoff = 0
    if not TIGHTEST_CUTOFF <= cutoff <= loosest:
        raise InputError(
            f'"{value}" is not a cutoff. Give an e-value from {TIGHTEST_CUTOFF:g} to {loosest:g}, '
            f"or one of {', '.join(NAMED_CUTOFFS)}."
        )
    return cutoff


def cutoff_text(cutoff: float) -> str:
    if cutoff >= 0.01:
        return f"{cutoff:g}"
    mantissa, exponent = f"{cutoff:e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}"


@dataclass(frozen=True)
class Settings:
    method: Method = "set"
    rule: Rule = "average"
    cutoff: float | None = None  # None: chosen from the curves
    hits: Path | None = None  # another program's table, in place of the search
    seed: int = 0
    max_identity: float | None = None  # the curves hide relatives more identical than this

    def __post_init__(self) -> None:
        for kind, value, allowed in (("method", self.method, METHODS), ("rule", self.rule, RULES)):
            if value not in allowed:
                raise InputError(f'"{value}" is not a {kind}. Choose from {", ".join(allowed)}.')
        if self.max_identity is not None and not 0 < self.max_identity <= 1:
            raise InputError(f"The identity limit must be above 0 and at most 1, not {self.max_identity:g}.")
