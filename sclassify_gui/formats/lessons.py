"""Curves and calibrations as records, for the project file and the cache."""

from typing import Any

import numpy as np

from sclassify_gui.model.curves import CUTOFFS, Curves
from sclassify_gui.model.lessons import Calibration, Trials, Weights

Record = dict[str, Any]
_RATES = ("accuracy", "misclassification", "accuracy_error", "misclassification_error")


def store_curves(curves: Curves) -> Record:
    return {"cutoffs": CUTOFFS, **vars(curves)}


def load_curves(record: Record) -> Curves:
    strengths = -np.log10(record.pop("cutoffs"))

    def on_our_grid(values: np.ndarray) -> np.ndarray:
        return np.interp(-np.log10(CUTOFFS), strengths, values)

    record["rebuilt"] = {name: on_our_grid(values) for name, values in record["rebuilt"].items()}
    record.update({name: on_our_grid(record[name]) for name in _RATES})
    return Curves(**record)


def store_calibration(calibration: Calibration) -> Record:
    weights, trials, curves = calibration
    return {"weights": weights._asdict(), "trials": trials._asdict(), "curves": store_curves(curves)}


def load_calibration(record: Record) -> Calibration:
    return Calibration(Weights(**record["weights"]), Trials(**record["trials"]), load_curves(record["curves"]))
