"""The curves, the batch's counts, and what they say at the cutoff or under the pointer."""

import numpy as np
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QStackedWidget, QToolButton, QWidget

from sclassify_gui.data.curves import CUTOFFS, Curves
from sclassify_gui.data.settings import confidence_text, cutoff_text, percent
from sclassify_gui.gui.cutoff_plot import CutoffPlot, TradeoffPlot
from sclassify_gui.gui.results import Selection
from sclassify_gui.gui.series_plot import Key
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import STRETCH, column, heading, named, plain_label, row
from sclassify_gui.report import sentences
from sclassify_gui.report.series import count_series, position_of, thin_lines


class CurvesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._curves: Curves | None = None
        self.rates, self.counts = CutoffPlot("curves", of_shares=True), CutoffPlot("counts", of_shares=False)
        self._drawn: object = None
        self.tradeoff, self._views = TradeoffPlot(), QStackedWidget()
        self._views.addWidget(self.rates)
        self._views.addWidget(self.tradeoff)
        tip = "Plot accuracy against mis-classification, and drag the line to the rate that you tolerate."
        self._switch = named(QToolButton(), "show_tradeoff", tip)
        self._switch.setText("Trade-off")
        self._switch.setCheckable(True)
        self._rates_key, self._counts_key = Key(), named(Key(), "counts_key")
        self._reading, self._basis = heading(""), plain_label()
        self._reading.setMinimumWidth(1)
        self._pin = named(QToolButton(), "pin", "Remember these limits, to see which queries change as you move on.")
        self._changed = named(
            QToolButton(), "changed", "Select the queries whose family differs from the pinned limits."
        )
        self._pin.setCheckable(True)
        tools = row(self._counts_key, STRETCH, self._changed, self._pin, self._switch)
        layout = column(self._rates_key, self._views, self._reading, self._basis, tools, self.counts)
        layout.setSpacing(2)
        layout.setStretchFactor(self._views, 5)
        layout.setStretchFactor(self.counts, 2)
        self.setLayout(layout)
        for plot in (self.rates, self.counts):
            plot.dragged.connect(lambda cutoff: session.change_limits(cutoff=cutoff))
            plot.hovered.connect(self._read_off)
        self.tradeoff.dragged.connect(session.tolerate)
        self.tradeoff.hovered.connect(self._compare)
        self._switch.toggled.connect(self._refresh)
        self._pin.clicked.connect(session.pin)
        self._changed.clicked.connect(self._select_changed)
        session.sweep_changed.connect(self._show_counts)
        for signal in (session.selection_changed, session.settings_changed, session.runner.busy_changed):
            signal.connect(self._refresh)
        self._refresh()

    def shown(self, tradeoff: bool) -> CutoffPlot | TradeoffPlot:
        """Brings one of the two views to the front, since a hidden plot has no size."""
        self._switch.setChecked(tradeoff)
        return self.tradeoff if tradeoff else self.rates

    @Slot()
    def _select_changed(self) -> None:
        if results := self._session.results:
            self._session.select(Selection.of_queries(results.analysis.annotation, results.changed))

    def _why_no_curves(self) -> str:
        if not self._session.results:
            return "Accuracy and mis-classification against the e-value cutoff appear here."
        job = self._session.results.analysis.job
        if job.library.member_count < 2:
            return "Curves need a library."
        if self._session.running:
            return "The curves are still coming, so these results are provisional."
        if job.settings.hits:
            return "For curves, the hit table needs the library's hits against itself."
        return "Press Classify to draw the curves."

    @Slot(object)
    def _read_off(self, hovered: float | None) -> None:
        cutoff, swept, values = hovered or self._session.cutoff, self._session.sweep, None
        if hovered:  # the nearest cutoff that was measured
            at = int(np.argmin(abs(position_of(CUTOFFS) - position_of(hovered))))
            cutoff, values = float(CUTOFFS[at]), [f"{count:,}" for count in swept.counts[:, at]] if swept else None
        rates = sentences.rates(self._curves, cutoff) if self._curves and cutoff else ""
        self._reading.setText(f"At {cutoff_text(cutoff)}: {rates}" if cutoff and (rates or values) else "")
        self._counts_key.show_series(count_series(swept) if swept else [], values)

    @Slot(object)
    def _compare(self, rate: float | None) -> None:
        results = self._session.results
        if rate is None or not results:
            self._read_off(None)
            return
        each = (f"{found.accuracy_at(rate):.1%} {found.rule}" for found in results.analysis.summary.tradeoffs)
        self._reading.setText(
            f"Right, with {percent(rate)} mis-assigned: {', '.join(each)}" if results.tradeoffs else ""
        )

    def _draw(self) -> None:
        results, shown = self._session.results, self._switch.isChecked()
        tolerated = self._session.settings.requested.aim
        self._curves = curves = results.analysis.curves if results else None
        self._views.setCurrentIndex(shown)
        self.rates.limit.setValue(tolerated)
        wanted = shown, tolerated, results and (results.analysis if shown else results.apart_from_cutoff)
        if wanted != self._drawn:
            self._drawn, rates, tradeoffs = (
                wanted,
                results.rates if results else [],
                results.tradeoffs if results else [],
            )
            self.rates.show_series(rates)
            self.tradeoff.show_tradeoffs(
                tradeoffs, tolerated, curves.at(results.analysis.cutoff) if results and curves else None
            )
            aside = thin_lines(results.analysis) if results else ""
            self._rates_key.show_series(
                tradeoffs if shown else rates, aside="Accuracy against mis-classification" if shown else aside
            )

    @Slot()
    def _show_counts(self) -> None:
        swept = self._session.sweep
        self.counts.show_series(count_series(swept) if swept else [])
        if swept:
            self.counts.count_up_to(int(swept.counts.sum(axis=0).max()))
        self._refresh()

    @Slot()
    def _refresh(self) -> None:
        session = self._session
        results, pinned = session.results, session.project.pinned
        self._draw()
        for plot in (self.rates, self.counts):
            plot.show_marks(session.cutoff, pinned and pinned.cutoff, session.steady_range())
        self._read_off(None)
        self._basis.setText(sentences.basis(self._curves) if self._curves else self._why_no_curves())
        self._pin.setEnabled(results is not None)
        self._pin.setChecked(pinned is not None)
        held = ((cutoff_text, pinned.cutoff), (confidence_text, pinned.min_confidence)) if pinned else ()
        self._pin.setText(f"Pinned {', '.join(text(at) for text, at in held if at is not None)}" if pinned else "Pin")
        self._changed.setVisible(bool(results and pinned))
        self._changed.setText(f"{len(results.changed):,} changed" if results else "")
