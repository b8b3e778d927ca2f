"""The inspector's tabs. Only the one on show is computed."""

from functools import partial
from typing import Any

from PySide6.QtCore import Slot
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget, QToolButton

from sclassify_gui.gui.figures import Figure
from sclassify_gui.gui.inspector.alignment_page import AlignmentPage
from sclassify_gui.gui.inspector.family_pages import FamilyPage, MembersPage
from sclassify_gui.gui.inspector.graph_pages import NetworkPage, TreePage
from sclassify_gui.gui.inspector.page import Page
from sclassify_gui.gui.inspector.query_pages import ChainPage, HitsPage, PairPage, WhyPage
from sclassify_gui.gui.inspector.regions_page import RegionsPage
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.tasks import Request, Runner
from sclassify_gui.gui.widgets import named
from sclassify_gui.pipeline.job import Analysis


class Inspector(QTabWidget):
    """Pages about the first selected query, and about the first selected family."""

    def __init__(self, session: Session) -> None:
        super().__init__(documentMode=True)
        named(self, "inspector")
        self._session = session
        self._runner = Runner(self)
        hits = HitsPage()
        pair = PairPage(hits)
        hits.view.activated.connect(lambda: self.setCurrentWidget(pair))
        of_query = [WhyPage(), RegionsPage(), hits, pair, ChainPage()]
        of_family = [kind(session) for kind in (FamilyPage, MembersPage, TreePage, NetworkPage, AlignmentPage)]
        self._pages: list[Page] = [*of_query, *of_family]
        # The page that was last on show, for a query (False) and for a family (True).
        self._last_page = {False: self._pages[0], True: self._pages[len(of_query)]}
        for page in self._pages:
            self.setTabToolTip(self.addTab(page, page.title), page.tip)
        smaller = self.font()
        smaller.setPointSizeF(0.9 * smaller.pointSizeF())  # so that every tab shows on a small screen
        self.tabBar().setFont(smaller)
        self._runner.failed.connect(self._failed)
        self.currentChanged.connect(self._refresh)
        session.selection_changed.connect(self._selected)
        self._refresh()

    @property
    def _page(self) -> Page:
        return self._pages[self.currentIndex()]

    def add_enlarge_button(self, enlarge: QAction) -> None:
        """Put a button for this action in the corner of the tab bar."""
        button = QToolButton(autoRaise=True)
        enlarge.setIconText("⤢")
        enlarge.setToolTip("Enlarge the inspector, or restore it (F4)")
        button.setDefaultAction(enlarge)
        self.setCornerWidget(button)

    def figure(self) -> Figure | None:
        """Return the figure on the page in front, if it shows one."""
        body = self._page.body
        return body if isinstance(body, Figure) and not body.isHidden() else None

    @Slot()
    def _selected(self) -> None:
        """Turn to a page that suits a selection that was made outside the inspector."""
        selection = self._session.selection
        source = selection.source
        if source is not None and not self.isAncestorOf(source):  # type: ignore[arg-type]
            self.setCurrentWidget(self._last_page[selection.whole_families or selection.step is not None])
        self._refresh()

    @Slot()
    def _refresh(self) -> None:
        page = self._page
        results = self._session.results
        selection = self._session.selection
        self._last_page[page.of_family] = page
        subjects = selection.families if page.of_family else selection.queries
        key = page.key(results.analysis, int(subjects[0])) if results and len(subjects) else None
        self._runner.cancel()
        if key is not None and key == page.shown:
            return
        for other in self._pages:
            if other is page or not results:  # nothing of an earlier selection stays to be misread
                other.shown = None
                other.show_message(f"Select a {'family' if other.of_family else 'query'} to inspect it here.")
        if results and key is not None:
            page.show_message("Working\N{HORIZONTAL ELLIPSIS}")
            analysis = results.analysis
            subject = int(subjects[0])
            receive = partial(self._show, page, analysis, key)
            self._runner.submit(Request(lambda monitor, _: page.compute(analysis, subject, monitor), receive))

    def _show(self, page: Page, analysis: Analysis, key: object, found: Any) -> None:
        page.shown = key
        page.body.show()
        page.caption.setText(page.display(analysis, found))

    @Slot(str)
    def _failed(self, message: str) -> None:
        self._page.show_message(message)
