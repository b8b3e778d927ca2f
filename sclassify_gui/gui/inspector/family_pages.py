"""The inspector's tables about one family."""

import numpy as np
from PySide6.QtCore import Slot

from sclassify_gui.data.settings import cutoff_text
from sclassify_gui.gui.inspector.page import Page
from sclassify_gui.gui.linked_view import Link, LinkedView
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.report import details
from sclassify_gui.report.explain.family import FamilyReport, explain_family
from sclassify_gui.runtime.monitor import Monitor


class ReportPage(Page):
    """A page that shows some part of a FamilyReport."""

    of_family = True

    def compute(self, analysis: Analysis, subject: int, monitor: Monitor) -> FamilyReport:
        return explain_family(analysis, subject)


class FamilyPage(ReportPage):
    """A family's summary, the cutoffs at which it stays the same, and its nearest known families."""

    title = "Family"
    tip = "The selected family, and the known families nearest to it."

    def __init__(self, session: Session) -> None:
        self.view = TableView("nearest_families")
        super().__init__(self.view)
        self._session = session
        self._summary = ""
        session.sweep_changed.connect(self._swept)

    def _caption(self) -> str:
        steady = self._session.stable_range()
        if steady is None:
            return self._summary
        loosest, tightest = map(cutoff_text, steady)
        if loosest == tightest:
            stability = f"changes on either side of {loosest}"
        else:
            stability = f"stays the same from {loosest} to {tightest}"
        return f"{self._summary} It {stability} (shaded on the plots)."

    @Slot()
    def _swept(self) -> None:
        if self.shown and self.isVisible():
            self.caption.setText(self._caption())

    def display(self, analysis: Analysis, found: FamilyReport) -> str:
        self.view.show_table(details.candidates(analysis, found.nearest, "nearest_known_family"), refit=True)
        self._summary = f"{analysis.annotation.families[found.family]}. {found.summary}"
        return self._caption()


class MembersPage(ReportPage):
    """A table of a family's queries and library members."""

    title = "Members"
    tip = "The family's queries and library members."

    def __init__(self, session: Session) -> None:
        self._segments = np.zeros(0, np.int64)
        self.view = LinkedView("members", session, Link("segments", lambda _: self._segments))
        super().__init__(self.view)

    def display(self, analysis: Analysis, found: FamilyReport) -> str:
        self._segments = analysis.segments_of(found.members)
        self.view.show_table(details.members(analysis, found), refit=True)
        return f"{analysis.annotation.families[found.family]}. {found.summary}"
