"""The curves, the batch's counts, and what they say at the cutoff or under the pointer."""

import numpy as np
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QLabel, QToolButton, QWidget

from sclassify_gui.gui.cutoff_plot import CutoffPlot
from sclassify_gui.gui.results import Selection
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import STRETCH, column, heading, named, plain_label, row
from sclassify_gui.model.curves import CUTOFFS, Curves
from sclassify_gui.model.settings import cutoff_text
from sclassify_gui.report import sentences
from sclassify_gui.report.series import DASHED, DOTTED, SOLID, Series, count_series, position_of, rate_series

STROKES = {SOLID: "━━", DASHED: "╍╍", DOTTED: "•••"}


class Key(QLabel):
    def show_series(self, series: list[Series], values: list[str] | None = None) -> None:
        keys = (
            f'<b style="color: {each.colour}">{STROKES[each.dashes]}</b> {each.name} <b>{value}</b>'
            for each, value in zip(series, values or [""] * len(series), strict=True)
        )
        self.setText(" &nbsp; ".join(keys))
        self.setToolTip("\n".join(f"{each.name}: {each.meaning}" for each in series))
        self.setMinimumWidth(1)


class CurvesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._curves: Curves | None = None
        self.rates, self.counts = CutoffPlot("curves", of_shares=True), CutoffPlot("counts", of_shares=False)
        self._rates_key, self._counts_key = Key(), named(Key(), "counts_key")
        self._reading, self._basis = heading(""), plain_label()
        self._reading.setMinimumWidth(1)
        self._pin = named(QToolButton(), "pin", "Remember this cutoff, to see which queries change as you move on.")
        self._changed = named(
            QToolButton(), "changed", "Select the queries whose family differs from the pinned cutoff."
        )
        self._pin.setCheckable(True)
        tools = row(self._counts_key, STRETCH, self._changed, self._pin)
        layout = column(self._rates_key, self.rates, self._reading, self._basis, tools, self.counts)
        layout.setSpacing(2)
        layout.setStretchFactor(self.rates, 5)
        layout.setStretchFactor(self.counts, 2)
        self.setLayout(layout)
        for plot in (self.rates, self.counts):
            plot.dragged.connect(lambda cutoff: session.change_settings(cutoff=cutoff))
            plot.hovered.connect(self._read_off)
        self._pin.clicked.connect(lambda pinned: session.pin(session.cutoff if pinned else None))
        self._changed.clicked.connect(self._select_changed)
        session.sweep_changed.connect(self._show_counts)
        for signal in (session.selection_changed, session.settings_changed, session.runner.busy_changed):
            signal.connect(self._refresh)
        self._refresh()

    @Slot()
    def _select_changed(self) -> None:
        if results := self._session.results:
            self._session.select(Selection.of_queries(results.analysis.result, results.changed))

    def _why_no_curves(self) -> str:
        if not self._session.results:
            return "Accuracy and mis-classification against the e-value cutoff appear here."
        job = self._session.results.analysis.job
        if len(job.library) < 2:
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
        curves = results.analysis.job.curves if results else None
        if curves is not self._curves:
            self._curves, series = curves, rate_series(curves) if curves else []
            self.rates.show_series(series)
            self._rates_key.show_series(series)
        for plot in (self.rates, self.counts):
            plot.show_marks(session.cutoff, pinned, session.steady_range())
        self._read_off(None)
        self._basis.setText(sentences.basis(curves) if curves else self._why_no_curves())
        self._pin.setEnabled(results is not None)
        self._pin.setChecked(pinned is not None)
        self._pin.setText(f"Pinned {cutoff_text(pinned)}" if pinned else "Pin cutoff")
        self._changed.setVisible(bool(results and pinned))
        self._changed.setText(f"{len(results.changed):,} changed" if results else "")
