"""What the user asks for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sclassify_gui.data.choices import DECIDERS, METHODS, RULES, SEARCHES, Decider, Method, Rule, SearchChoice
from sclassify_gui.data.hits import LOOSEST_CUTOFF, TIGHTEST_CUTOFF
from sclassify_gui.runtime.problems import InputError

Given = str | float | None
TOLERATED_MISCLASSIFICATION = 0.05
NAMED_CUTOFFS = {"auto": None, "domains": 0.1, "full-length": 1e-30}


def parse_cutoff(value: Given, loosest: float = LOOSEST_CUTOFF) -> float | None:
    """Return the e-value that a user typed or named, or None for auto."""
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
    """Return a cutoff as short text, such as 0.1 or 1e-30."""
    if cutoff >= 0.01:
        return f"{cutoff:g}"
    mantissa, exponent = f"{cutoff:e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}"


def parse_share(value: Given, what: str) -> float | None:
    """Return a number from 0 to 1 that was typed as such or as a percentage, or None for auto."""
    text = "".join(str(value).lower().split()).replace(",", ".")
    if value is None or text == "auto":
        return None
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise InputError(f'"{value}" is not {what}. Give a number from 0 to 1, a percentage such as 5%, or auto.')
    return share


def confidence_text(confidence: float) -> str:
    """Return a confidence as text, with enough digits to tell it from 1."""
    return f"{confidence:.3g}" if confidence < 0.9 else f"{1 - float(f'{1 - confidence:.2g}'):.8g}"


def percent(share: float) -> str:
    """Return a share as a percentage with three digits."""
    return f"{100 * share:.3g}%"


class RequestedThresholds(NamedTuple):
    """What the user asks to be accepted. These change with no new search, and None leaves one to auto."""

    cutoff: float | None = None
    min_confidence: float | None = None
    tolerated: float | None = None  # the mis-classification that auto aims at
    novel_share: float | None = None  # of the queries, for their confidences
    decider: Decider = DECIDERS[0]  # of the consensus

    @property
    def aim(self) -> float:
        """The rate of mis-classification that auto aims at."""
        return TOLERATED_MISCLASSIFICATION if self.tolerated is None else self.tolerated

    @classmethod
    def parsed(
        cls, cutoff: Given = None, min_confidence: Given = None, tolerated: Given = None, novel_share: Given = None
    ) -> "RequestedThresholds":
        """Return the thresholds that a user typed or passed, where None and "auto" leave one to auto."""
        return cls(
            parse_cutoff(cutoff),
            parse_share(min_confidence, "a confidence"),
            parse_share(tolerated, "a rate"),
            parse_share(novel_share, "a share"),
        )


class Thresholds(NamedTuple):
    """The thresholds as they are used, with the reason for any that auto chose."""

    cutoff: float
    reason: str
    confidence: float | None = None  # these three are for the calibrated rule
    merge_confidence: float = 0.0
    factors: tuple[float, ...] = (1.0, 1.0, 1.0)  # see Odds.confidences
    decider: Decider = DECIDERS[0]


@dataclass(frozen=True)
class Settings:
    """How a job is run. Only `requested` can change without a new search."""

    method: Method = "set"
    rule: Rule = "calibrated"
    requested: RequestedThresholds = field(default_factory=RequestedThresholds)
    hits: Path | None = None  # another program's table, in place of the search
    seed: int = 0
    max_identity: float | None = None  # the curves hide relatives more identical than this
    search: SearchChoice = "auto"

    @property
    def rule_in_use(self) -> Rule:
        """The rule that decides. The calibrated rule knows only our own search, so imported hits get the other."""
        return "average" if self.hits else self.rule

    def __post_init__(self) -> None:
        for kind, allowed in (("method", METHODS), ("rule", (*RULES, "consensus")), ("search", SEARCHES)):
            if (value := getattr(self, kind)) not in allowed:
                raise InputError(f'"{value}" is not a {kind}. Choose from {", ".join(allowed)}.')
        if self.max_identity is not None and not 0 < self.max_identity <= 1:
            raise InputError(f"The identity limit must be above 0 and at most 1, not {self.max_identity:g}.")
