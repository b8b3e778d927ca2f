"""The hierarchy as a tree, whose branches are filled as they open."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from sclassify_gui.gui.table_model import natural_key
from sclassify_gui.gui.widgets import named, plain_tip
from sclassify_gui.report.explain.hierarchy import Outline, Route


class Browser(QTreeWidget):
    """The folds, superfamilies and families, with how many members and queries each has."""

    chosen = Signal(object)  # the queries at or below a category, or None

    def __init__(self) -> None:
        super().__init__()
        self.setUniformRowHeights(True)
        self.setIndentation(12)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        named(self, "hierarchy").setHeaderLabels(["category", "size", "queries"])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for number in (1, 2):
            self.header().resizeSection(number, self.header().sectionSizeHint(number))
        self._outline: Outline | None = None
        self._items: dict[Route, QTreeWidgetItem] = {}
        self._routes: list[Route] = []  # each item holds its index into this list
        self._used_only = False
        self.itemExpanded.connect(lambda item: self._fill(self._route_of(item)))
        self.itemSelectionChanged.connect(self._choose)

    def _route_of(self, item: QTreeWidgetItem) -> Route:
        return self._routes[item.data(0, Qt.ItemDataRole.UserRole)]

    def show_outline(self, outline: Outline | None, used_only: bool) -> None:
        """Show a hierarchy. With `used_only`, categories without queries are left out once any are placed."""
        with QSignalBlocker(self):
            self.clear()
        self._outline = outline
        self._used_only = used_only and bool(outline and outline.queries)
        self._items = {}
        self._routes = []
        self._fill(())

    def _fill(self, parent: Route) -> None:
        """Add the items below a category, unless they are there already."""
        # Not under invisibleRootItem: its wrapper outlives the widget, and then stands in for another object.
        parent_item = self._items.get(parent)
        if (outline := self._outline) is None or (parent_item and parent_item.childCount()):
            return
        for route in sorted(outline.children.get(parent, ()), key=lambda each: natural_key(each[-1])):
            queries = len(outline.queries.get(route, ()))
            members = outline.members[route]
            if queries or not self._used_only:
                cells = [route[-1], f"{members:,}" if members else "new", f"{queries:,}" if queries else ""]
                item = QTreeWidgetItem(parent_item, cells) if parent_item else QTreeWidgetItem(self, cells)
                self._items[route] = item
                item.setData(0, Qt.ItemDataRole.UserRole, len(self._routes))
                self._routes.append(route)
                item.setToolTip(0, plain_tip(route[-1]))
                for number in (1, 2):
                    item.setTextAlignment(number, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                below = outline.children.get(route, ())
                if any(each in outline.queries or not self._used_only for each in below):
                    item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)

    def reveal(self, query: int) -> None:
        """Open the branches down to a query's category, and scroll to it."""
        if self._outline and (route := self._outline.routes.get(query)):
            for depth in range(1, len(route)):
                self._items[route[:depth]].setExpanded(True)
            self.scrollToItem(self._items[route])

    def _choose(self) -> None:
        items = self.selectedItems()
        self.chosen.emit(self._outline.queries.get(self._route_of(items[0]), []) if items and self._outline else None)
