"""The controls for the method, the rule, the thresholds and the other settings."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Slot
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from sclassify_gui.data.choices import METHOD_HELP, METHODS, RULE_HELP, RULES, SEARCH_HELP, SEARCHES
from sclassify_gui.data.curves import CUTOFFS
from sclassify_gui.data.settings import confidence_text, cutoff_text, parse_cutoff, parse_share, percent
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.threshold_box import ThresholdBox
from sclassify_gui.gui.widgets import choice_box, column, heading, holding, named, plain_label, row
from sclassify_gui.report import sentences
from sclassify_gui.validate.confidence import CAUTIOUS_CONFIDENCE
from sclassify_gui.validate.cutoff import CAUTIOUS_CUTOFF

IDENTITY_LIMITS = (None, 0.9, 0.7, 0.5, 0.4, 0.3)
CONFIDENCE_STEPS = np.array([0, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.99, 0.999])
TOLERATED_STEPS = np.array([0.1, 0.2, 0.5, 1, 2, 3, 4, 5, 7.5, 10, 15, 20, 30]) / 100
TIPS = {
    "cutoff": "A hit counts when its e-value is below this.\nType one such as 1e-30, or auto, domains or full-length.",
    "confidence": "What is at least this likely to be right is accepted.\nType a number from 0 to 1, or auto.",
    "tolerate": (
        "The share of novel proteins that may end in a known family.\nType one, and auto finds the thresholds."
    ),
}


def _with_auto(box: ThresholdBox, auto: QCheckBox) -> QWidget:
    both = holding(row(box, auto))
    both.setFocusProxy(box)
    return both


class SettingsPanel(QWidget):
    """Shows and changes the settings for sequences, and explains the search and the automatic thresholds."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._method = choice_box("method", METHOD_HELP)
        self._rule = choice_box("rule", RULE_HELP)
        self._search = choice_box("search", SEARCH_HELP)
        self._cutoff = ThresholdBox("cutoff", TIPS["cutoff"], parse_cutoff, cutoff_text, CUTOFFS)
        parse_confidence = partial(parse_share, what="a confidence")
        parse_rate = partial(parse_share, what="a rate")
        self._confidence = ThresholdBox(
            "confidence", TIPS["confidence"], parse_confidence, confidence_text, CONFIDENCE_STEPS
        )
        self._tolerate = ThresholdBox("tolerate", TIPS["tolerate"], parse_rate, percent, TOLERATED_STEPS)
        self._auto = named(QCheckBox("&Auto"), "auto", "Choose the cutoff from the library's own curves.")
        self._auto_confidence = named(QCheckBox("Aut&o"), "auto_confidence", "Choose it from the library's own curves.")
        self._identity = named(QComboBox(), "identity")
        self._identity.setToolTip("Near copies flatter accuracy. Hide them to see how remote queries would fare.")
        self._identity.addItems([f"up to {limit:.0%} identical" if limit else "all" for limit in IDENTITY_LIMITS])
        self._explanation = plain_label()

        form = QFormLayout(verticalSpacing=3)
        form.addRow("&Method", self._method)
        form.addRow("R&ule", self._rule)
        form.addRow("&Search", self._search)
        form.addRow("&Cutoff", _with_auto(self._cutoff, self._auto))
        form.addRow("Co&nfidence", _with_auto(self._confidence, self._auto_confidence))
        form.addRow("Tolerate &wrong", self._tolerate)
        form.addRow("Rela&tives", self._identity)
        self.setLayout(column(heading("Settings"), form, self._explanation))
        self._connect_controls()
        session.settings_changed.connect(self._refresh)
        session.results_changed.connect(self._refresh)
        session.forecast_changed.connect(self._refresh)
        self._refresh()

    def _connect_controls(self) -> None:
        session = self._session
        self._method.currentIndexChanged.connect(lambda index: session.change_settings(method=METHODS[index]))
        self._rule.currentIndexChanged.connect(lambda index: session.change_settings(rule=RULES[index]))
        self._search.currentIndexChanged.connect(lambda index: session.change_settings(search=SEARCHES[index]))
        self._identity.currentIndexChanged.connect(lambda at: session.change_settings(max_identity=IDENTITY_LIMITS[at]))
        self._cutoff.chosen.connect(lambda cutoff: session.change_thresholds(cutoff=cutoff))
        self._confidence.chosen.connect(lambda least: session.change_thresholds(min_confidence=least))
        self._tolerate.chosen.connect(session.tolerate)
        for box in (self._cutoff, self._confidence, self._tolerate):
            box.refused.connect(session.failed)
        self._auto.clicked.connect(
            lambda on: session.change_thresholds(cutoff=None if on else session.cutoff or CAUTIOUS_CUTOFF)
        )
        self._auto_confidence.clicked.connect(
            lambda on: session.change_thresholds(
                min_confidence=None if on else session.confidence or CAUTIOUS_CONFIDENCE
            )
        )

    @Slot()
    def _refresh(self) -> None:
        session = self._session
        results = self._session.results
        settings = session.settings
        requested = settings.requested
        is_calibrated = settings.rule_in_use == "calibrated"
        for box, chosen, helps in (
            (self._method, settings.method, METHOD_HELP),
            (self._rule, settings.rule_in_use, RULE_HELP),
            (self._search, settings.search, SEARCH_HELP),
        ):
            with QSignalBlocker(box):
                box.setCurrentText(chosen)
            box.setToolTip(helps[chosen])
        with QSignalBlocker(self._identity):
            limit = settings.max_identity
            self._identity.setCurrentIndex(IDENTITY_LIMITS.index(limit) if limit in IDENTITY_LIMITS else -1)
        self._search.setEnabled(not settings.hits)
        self._rule.setEnabled(not settings.hits)
        self._cutoff.show_value(session.cutoff)
        self._auto.setChecked(requested.cutoff is None)
        self._confidence.show_value(session.confidence)
        self._auto_confidence.setChecked(requested.min_confidence is None)
        for widget in (self._confidence, self._auto_confidence):
            widget.setEnabled(is_calibrated)
        self._tolerate.show_value(requested.aim)
        lines = [self._about_search()]
        if results:
            lines += [results.analysis.reason, sentences.novelty(results.analysis), sentences.doubt(results.analysis)]
        self._explanation.setText(" ".join(filter(None, lines)))

    def _about_search(self) -> str:
        session = self._session
        if session.settings.hits:
            return f"Hits come from {session.settings.hits.name}."
        if session.results:
            return f"Search: {session.results.analysis.searches}."
        if session.forecast and session.scheduler:
            return f"Search: {session.forecast.search}, on the cluster at {session.scheduler}."
        return str(session.forecast or "")
