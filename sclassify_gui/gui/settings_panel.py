"""Method, cutoff and the other settings."""

from PySide6.QtCore import QSignalBlocker, Qt, Slot
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from sclassify_gui.evaluate.cutoff import CAUTIOUS_CUTOFF
from sclassify_gui.gui.cutoff_box import CutoffBox
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import column, heading, named, plain_label, row
from sclassify_gui.model.choices import METHOD_HELP, METHODS
from sclassify_gui.report import sentences

IDENTITY_LIMITS = (None, 0.9, 0.7, 0.5, 0.4, 0.3)


class SettingsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._method = named(QComboBox(), "method")
        for number, method in enumerate(METHODS):
            self._method.addItem(method)
            self._method.setItemData(number, METHOD_HELP[method], Qt.ItemDataRole.ToolTipRole)
        self._cutoff = CutoffBox()
        self._auto = named(QCheckBox("&Auto"), "auto", "Choose the cutoff from the library's own curves.")
        self._identity = named(QComboBox(), "identity")
        self._identity.setToolTip("Near copies flatter accuracy. Hide them to see how remote queries would fare.")
        self._identity.addItems([f"up to {limit:.0%} identical" if limit else "all" for limit in IDENTITY_LIMITS])
        self._explanation = plain_label()

        form = QFormLayout()
        form.addRow("&Method", self._method)
        form.addRow("&Cutoff", cutoff_row := QWidget())
        cutoff_row.setLayout(row(self._cutoff, self._auto))
        cutoff_row.setFocusProxy(self._cutoff)
        form.addRow("Rela&tives", self._identity)
        self.setLayout(column(heading("Settings"), form, self._explanation))

        self._method.currentIndexChanged.connect(lambda index: session.change_settings(method=METHODS[index]))
        self._identity.currentIndexChanged.connect(lambda at: session.change_settings(max_identity=IDENTITY_LIMITS[at]))
        self._cutoff.chosen.connect(lambda cutoff: session.change_settings(cutoff=cutoff))
        self._cutoff.refused.connect(session.failed)
        self._auto.clicked.connect(self._auto_clicked)
        session.settings_changed.connect(self._refresh)
        session.results_changed.connect(self._refresh)
        self._refresh()

    @Slot(bool)
    def _auto_clicked(self, checked: bool) -> None:
        self._session.change_settings(cutoff=None if checked else self._session.cutoff or CAUTIOUS_CUTOFF)

    @Slot()
    def _refresh(self) -> None:
        settings, results = self._session.settings, self._session.results
        with QSignalBlocker(self._method), QSignalBlocker(self._identity):
            self._method.setCurrentText(settings.method)
            limit = settings.max_identity
            self._identity.setCurrentIndex(IDENTITY_LIMITS.index(limit) if limit in IDENTITY_LIMITS else -1)
        self._method.setToolTip(METHOD_HELP[settings.method])
        self._cutoff.show_cutoff(self._session.cutoff)
        self._auto.setChecked(settings.cutoff is None)
        lines = [f"Hits come from {settings.hits.name}."] if settings.hits else []
        if results:
            lines += [results.analysis.reason, sentences.doubt(results.analysis)]
        self._explanation.setText("\n".join(filter(None, lines)))
