"""The library's curves, the batch's counts, and their values at the cutoff or under the pointer."""

import numpy as np
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QStackedWidget, QToolButton, QWidget

from sclassify_gui.data.curves import CUTOFFS, Curves
from sclassify_gui.data.settings import RequestedThresholds, confidence_text, cutoff_text, percent
from sclassify_gui.gui.cutoff_plot import CutoffPlot, TradeoffPlot
from sclassify_gui.gui.results import Selection
from sclassify_gui.gui.series_plot import Legend
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.status import provisional_note
from sclassify_gui.gui.widgets import STRETCH, column, heading, named, plain_label, row
from sclassify_gui.report import sentences
from sclassify_gui.report.series import count_series, position_of, thin_line_caption


def _pinned_text(pinned: RequestedThresholds) -> str:
    thresholds = ((cutoff_text, pinned.cutoff), (confidence_text, pinned.min_confidence))
    return "Pinned " + ", ".join(as_text(value) for as_text, value in thresholds if value is not None)


class CurvesPanel(QWidget):
    """The plots in which the cutoff or the tolerated mis-classification can be dragged."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._curves: Curves | None = None
        self.rates = CutoffPlot("curves", of_shares=True)
        self.counts = CutoffPlot("counts", of_shares=False)
        self._drawn_key: object = None  # the curves are drawn again only when this changes
        self.tradeoff = TradeoffPlot()
        self._views = QStackedWidget()
        self._views.addWidget(self.rates)
        self._views.addWidget(self.tradeoff)
        tip = "Plot accuracy against mis-classification, and drag the line to the rate that you tolerate."
        self._tradeoff_button = named(QToolButton(), "show_tradeoff", tip)
        self._tradeoff_button.setText("Trade-off")
        self._tradeoff_button.setCheckable(True)
        self._rates_legend = Legend()
        self._counts_legend = named(Legend(), "counts_key")
        self._reading = heading("")
        self._basis = plain_label()
        self._reading.setMinimumWidth(1)
        self._pin_button = named(
            QToolButton(), "pin", "Remember these thresholds, to see which queries change as you move on."
        )
        self._changed_button = named(
            QToolButton(), "changed", "Select the queries whose family differs from the pinned thresholds."
        )
        self._pin_button.setCheckable(True)
        tools = row(self._counts_legend, STRETCH, self._changed_button, self._pin_button, self._tradeoff_button)
        layout = column(self._rates_legend, self._views, self._reading, self._basis, tools, self.counts)
        layout.setSpacing(2)
        layout.setStretchFactor(self._views, 5)
        layout.setStretchFactor(self.counts, 2)
        self.setLayout(layout)
        for plot in (self.rates, self.counts):
            plot.dragged.connect(lambda cutoff: session.change_thresholds(cutoff=cutoff))
            plot.hovered.connect(self._read_off)
        self.tradeoff.dragged.connect(session.tolerate)
        self.tradeoff.hovered.connect(self._compare_rules)
        self._tradeoff_button.toggled.connect(self._refresh)
        self._pin_button.clicked.connect(session.pin)
        self._changed_button.clicked.connect(self._select_changed)
        session.sweep_changed.connect(self._show_counts)
        for signal in (session.selection_changed, session.settings_changed, session.runner.busy_changed):
            signal.connect(self._refresh)
        self._refresh()

    def bring_to_front(self, tradeoff: bool) -> CutoffPlot | TradeoffPlot:
        """Show the trade-off or the rates, and return that plot. A hidden plot has no size, so it cannot be saved."""
        self._tradeoff_button.setChecked(tradeoff)
        return self.tradeoff if tradeoff else self.rates

    @Slot()
    def _select_changed(self) -> None:
        if results := self._session.results:
            self._session.select(Selection.of_segments(results.analysis.annotation, results.changed))

    def _why_no_curves(self) -> str:
        session = self._session
        if not session.results:
            return "Accuracy and mis-classification against the e-value cutoff appear here."
        analysis = session.results.analysis
        if analysis.library.member_count < 2:
            return "Curves need a library."
        if session.expects_results:
            coming = "The curves are still coming."
            return f"{provisional_note(is_being_finished=True)} {coming}" if analysis.is_provisional else coming
        reasons = []
        if analysis.is_provisional:
            reasons.append(provisional_note(is_being_finished=False))
        if analysis.settings.hits:
            reasons.append("For curves, the hit table needs the library's hits against itself.")
        return " ".join(reasons) or "Press Classify to draw the curves."

    @Slot(object)
    def _read_off(self, hovered: float | None) -> None:
        """Show the rates at the cutoff in use, or the rates and counts at the measured cutoff nearest the pointer."""
        cutoff = self._session.cutoff
        swept = self._session.sweep
        counts = None
        if hovered:
            nearest = int(np.argmin(abs(position_of(CUTOFFS) - position_of(hovered))))
            cutoff = float(CUTOFFS[nearest])
            counts = [f"{count:,}" for count in swept.counts[:, nearest]] if swept else None
        rates = sentences.rates(self._curves, cutoff) if self._curves and cutoff else ""
        self._reading.setText(f"At {cutoff_text(cutoff)}: {rates}" if cutoff and (rates or counts) else "")
        self._counts_legend.show_series(count_series(swept) if swept else [], counts)

    @Slot(object)
    def _compare_rules(self, rate: float | None) -> None:
        """Show each rule's accuracy at the rate of mis-classification under the pointer."""
        results = self._session.results
        if rate is None or not results:
            self._read_off(None)
        elif results.tradeoffs:
            tradeoffs = results.analysis.summary.tradeoffs
            accuracies = ", ".join(f"{tradeoff.accuracy_at(rate):.1%} {tradeoff.rule}" for tradeoff in tradeoffs)
            self._reading.setText(f"Right, with {percent(rate)} mis-assigned: {accuracies}")
        else:
            self._reading.setText("")

    def _draw(self) -> None:
        results = self._session.results
        shows_tradeoff = self._tradeoff_button.isChecked()
        tolerated = self._session.settings.requested.aim
        self._curves = curves = results.analysis.curves if results else None
        self._views.setCurrentIndex(shows_tradeoff)
        self.rates.tolerance_line.setValue(tolerated)
        # The trade-off depends on the cutoff, but the rates do not.
        results_key = results and (results.analysis if shows_tradeoff else results.key_without_cutoff)
        key = (shows_tradeoff, tolerated, results_key)
        if key == self._drawn_key:
            return
        self._drawn_key = key
        rates = results.rates if results else []
        tradeoffs = results.tradeoffs if results else []
        operating_point = curves.at(results.analysis.cutoff) if results and curves else None
        self.rates.show_series(rates)
        self.tradeoff.show_tradeoffs(tradeoffs, tolerated, operating_point)
        if shows_tradeoff:
            self._rates_legend.show_series(tradeoffs, aside="Accuracy against mis-classification")
        else:
            self._rates_legend.show_series(rates, aside=thin_line_caption(results.analysis) if results else "")

    @Slot()
    def _show_counts(self) -> None:
        swept = self._session.sweep
        self.counts.show_series(count_series(swept) if swept else [])
        if swept:
            self.counts.set_largest_count(int(swept.counts.sum(axis=0).max()))
        self._refresh()

    @Slot()
    def _refresh(self) -> None:
        session = self._session
        results = session.results
        pinned = session.project.pinned
        self._draw()
        for plot in (self.rates, self.counts):
            plot.show_marks(session.cutoff, pinned and pinned.cutoff, session.stable_range())
        self._read_off(None)
        self._basis.setText(sentences.basis(self._curves) if self._curves else self._why_no_curves())
        self._pin_button.setEnabled(results is not None)
        self._pin_button.setChecked(pinned is not None)
        self._pin_button.setText(_pinned_text(pinned) if pinned else "Pin")
        self._changed_button.setVisible(bool(results and pinned))
        self._changed_button.setText(f"{len(results.changed):,} changed" if results else "")
