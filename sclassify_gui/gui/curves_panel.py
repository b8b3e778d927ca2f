"""The two curves, and what they say at the cutoff."""

from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QLabel, QWidget

from sclassify_gui.gui.cutoff_plot import CutoffPlot, Series
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import STRETCH, column, heading, named, plain_label, row
from sclassify_gui.model.curves import Curves
from sclassify_gui.report import sentences

# Okabe and Ito's colours, and a line style each, for readers who cannot tell colours apart.
BLUE, VERMILION, GREEN = "#2b8fd0", "#d55e00", "#009e73"


def _key(colour: str, stroke: str, name: str, meaning: str) -> QLabel:
    return named(QLabel(f'<b style="color: {colour}">{stroke}</b> {name}'), name, meaning)


def _series(curves: Curves) -> list[Series]:
    series = [
        Series(BLUE, Qt.PenStyle.SolidLine, curves.accuracy, curves.accuracy_error),
        Series(VERMILION, Qt.PenStyle.DashLine, curves.misclassification, curves.misclassification_error),
    ]
    if curves.rebuilt:
        series.append(Series(GREEN, Qt.PenStyle.DotLine, curves.rebuilt["bcubed_f"]))
    return series


class CurvesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._curves: Curves | None = None
        self.plot = CutoffPlot("curves")
        self._rates, self._basis = heading(""), plain_label()
        self._rates.setWordWrap(True)
        self._rebuilt = _key(GREEN, "•••", "Families rebuilt", "B-cubed F of the new families made from withheld ones.")
        keys = row(
            _key(BLUE, "━━", "Accuracy", "Library proteins put in their own family. Bands are 95% intervals."),
            _key(VERMILION, "╍╍", "Mis-classification", "Proteins put in another family when their own is withheld."),
            self._rebuilt,
            STRETCH,
        )
        keys.setSpacing(14)
        layout = column(keys, self.plot, self._rates, self._basis)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.plot.dragged.connect(self._dragged)
        for signal in (session.results_changed, session.settings_changed, session.runner.busy_changed):
            signal.connect(self._refresh)
        self._refresh()

    @Slot(float)
    def _dragged(self, cutoff: float) -> None:
        self._session.change_settings(cutoff=cutoff)

    def _why_no_curves(self) -> str:
        if not self._session.results:
            return "The curves appear here after Classify."
        job = self._session.results.analysis.job
        if len(job.library) < 2:
            return "Curves need a library."
        if self._session.runner.busy:
            return "The curves are still coming, so these results are provisional."
        if job.settings.hits:
            return "For curves, the hit table needs the library's hits against itself."
        return "The curves were cancelled. Press Classify to draw them."

    @Slot()
    def _refresh(self) -> None:
        results, cutoff = self._session.results, self._session.cutoff
        curves = results.analysis.job.curves if results else None
        if curves is not self._curves:
            self._curves = curves
            self.plot.show_series(_series(curves) if curves else [])
        self.plot.show_cutoff(cutoff)
        self._rebuilt.setVisible(bool(curves and curves.rebuilt))
        self._rates.setText(sentences.rates(curves, cutoff) if curves and cutoff else "")
        self._basis.setText(sentences.basis(curves) if curves else self._why_no_curves())
