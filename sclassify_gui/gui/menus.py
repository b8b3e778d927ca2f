"""The menus, the toolbar and the tables' context menus."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QTextBrowser

from sclassify_gui import __version__
from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.commands import Commands
from sclassify_gui.gui.curating import Curator
from sclassify_gui.gui.documents import Documents
from sclassify_gui.gui.evaluation import Evaluator
from sclassify_gui.gui.exporting import Exporter
from sclassify_gui.gui.linked_view import LinkedView
from sclassify_gui.gui.loader import Loader
from sclassify_gui.gui.opening import Opener
from sclassify_gui.gui.preferences import THEMES, current_theme, use_theme
from sclassify_gui.gui.recent import RecentMenu
from sclassify_gui.gui.results import Selection
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.structures.work import StructureWork
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.widgets import STRETCH, holding, row, show_dialog
from sclassify_gui.gui.workbenches import Workbenches
from sclassify_gui.runtime.resource import resource

ABOUT = f"""<h3>SClassify {__version__}</h3>
<p>Classifies proteins into known families, and builds new families from the rest.</p>
<p>The example's sequences and annotations are from UniProtKB/Swiss-Prot (The UniProt Consortium, CC BY 4.0).
Its structures are from the Protein Data Bank (CC0).</p>
<p>The 3Di alphabet and its matrix are from Foldseek (van Kempen et al. 2024).</p>
<p>SClassify is under the MIT licence. It uses Qt and Qt for Python, copyright The Qt Company Ltd. and others, under
the GNU Lesser General Public License 3, and gemmi, copyright Global Phasing Ltd., under the Mozilla Public License 2.0.
The file NOTICE.md, which comes with the program, tells where to find these licences and the source code.</p>"""
TOOLBAR = {
    "open_library": "Open library",
    "open_queries": "Open queries",
    "classify": "Classify",
    "cancel": "Cancel",
    "save": "Save",
    "export": "Export",
}
# The commands in a table's context menu, by what its rows stand for.
CONTEXT_COMMANDS = {
    "queries": ("move", "exclude", "restore", "export_sequences", "export_table"),
    "segments": ("move", "restore", "export_sequences", "export_table"),
    "families": ("rename", "merge", "add_selected", "export_sequences", "export_table"),
    "steps": ("split", "export_sequences", "export_table"),
}


@dataclass(frozen=True, eq=False)
class Menus:
    """The parts of a window that its commands act on."""

    window: QMainWindow
    commands: Commands
    session: Session
    workbenches: Workbenches
    loader: Loader
    structure_work: StructureWork
    documents: Documents
    opener: Opener
    ask: Asker

    def add(self) -> None:
        """Give the window its menus and its toolbar, and the tables their context menus."""
        curator = Curator(self.session, self.loader, self.ask)
        exporter = Exporter(self.window, self.session, self.ask)
        new_menu = self.window.menuBar().addMenu
        self._fill_file(new_menu("&File"), exporter)
        self._fill_edit(new_menu("&Edit"), curator)
        self._fill_library(new_menu("&Library"), curator, exporter)
        self._fill_run(new_menu("&Run"))
        self._fill_view(new_menu("&View"))
        self._fill_help(new_menu("&Help"))
        self._add_toolbar()
        self._add_context_menus()
        self.commands.refresh()

    def _adders(self, menu: QMenu) -> tuple[Callable[..., QAction], Callable[..., QAction]]:
        """Return two functions that add a command to this menu: for sequences only, and for both workbenches."""
        return partial(self.commands.add, menu), partial(self.commands.add, menu, for_structures_too=True)

    def _by_workbench(
        self, for_sequences: Callable[[], None], for_structures: Callable[[], None]
    ) -> Callable[[], None]:
        """Return a command that runs whichever of the two suits the workbench in view."""
        return lambda: (for_structures if self.session.on_structures else for_sequences)()

    def _has_project(self) -> bool:
        return not self.session.project.is_empty

    def _has_results(self) -> bool:
        session = self.session
        return bool(session.project.structures.job if session.on_structures else session.results)

    def _has_library(self) -> bool:
        session = self.session
        if session.on_structures:
            return bool(session.project.structures.library)
        return not session.inputs.library.is_empty

    def _has_selected_queries(self) -> bool:
        return len(self.session.selection.queries) > 0

    def _fill_file(self, menu: QMenu, exporter: Exporter) -> None:
        documents = self.documents
        add, add_for_both = self._adders(menu)
        add_for_both("new", "&New project", documents.new, "Ctrl+N")
        add_for_both("open_project", "&Open project…", documents.choose_and_open, "Ctrl+O")
        menu.addMenu(RecentMenu(self.window, self.loader, documents))
        add_for_both("example", "Open the e&xample", partial(documents.new, self.loader.example))
        open_structure_example = partial(documents.new, self.structure_work.example)
        add_for_both("structure_example", "Open the example of st&ructures", open_structure_example)
        add_for_both("save", "&Save project", documents.save, "Ctrl+S", self._has_project)
        save_as = partial(documents.save, ask_where=True)
        add_for_both("save_as", "Save project &as…", save_as, "Ctrl+Shift+S", self._has_project)
        menu.addSeparator()
        add_for_both("open_queries", "Open &queries…", self.opener.queries, "Ctrl+U")
        add("enter", "Enter seq&uences…", self.opener.type_in)
        menu.addSeparator()

        def export_table() -> None:
            exporter.table(self.workbenches.table_in_view().shown())

        export = self._by_workbench(exporter.choose, self.structure_work.export)
        add_for_both("export", "&Export…", export, "Ctrl+E", self._has_results)
        add_for_both("export_table", "Export this &table as shown…", export_table, when=self._has_project)
        add("export_sequences", "Export the selected se&quences…", exporter.sequences, when=self._has_selected_queries)
        self._fill_figures(menu.addMenu("Export a &figure"), exporter)
        menu.addSeparator()
        add_for_both("quit", "Qu&it", self.window.close, "Ctrl+Q")

    def _fill_figures(self, menu: QMenu, exporter: Exporter) -> None:
        workbenches = self.workbenches
        add, add_for_both = self._adders(menu)

        def export_curves() -> None:
            exporter.figure(workbenches.figure(inspected=False), "curves")

        def export_tradeoff() -> None:
            exporter.figure(workbenches.curves.bring_to_front(tradeoff=True), "tradeoff")

        def export_counts() -> None:
            exporter.figure(workbenches.curves.counts, "counts")

        def export_inspected() -> None:
            exporter.figure(workbenches.figure(inspected=True), "family")

        add_for_both("export_curves", "&Accuracy and mis-classification…", export_curves, when=self._has_results)
        add("export_tradeoff", "The &trade-off…", export_tradeoff, when=self._has_results)
        add("export_counts", "&Counts…", export_counts, when=self._has_results)
        add_for_both("export_inspected", "The &inspector's plot…", export_inspected, when=self._has_results)

    def _fill_edit(self, menu: QMenu, curator: Curator) -> None:
        session = self.session
        add, add_for_both = self._adders(menu)
        undo = add_for_both("undo", "&Undo", session.undo, "Ctrl+Z", lambda: session.history.past)
        redo = add_for_both("redo", "&Redo", session.redo, "Ctrl+Shift+Z", lambda: session.history.future)

        def name_the_steps() -> None:
            history = session.history
            for action, verb, steps in ((undo, "&Undo", history.past), (redo, "&Redo", history.future)):
                action.setText(f"{verb}: {steps[-1].title.replace('&', '&&')}" if steps else verb)

        session.project_changed.connect(name_the_steps)
        menu.addSeparator()
        add_for_both("copy", "&Copy rows", lambda: self.workbenches.table_in_view().copy(), "Ctrl+C")
        add("paste", "&Paste sequences", self.opener.paste, "Ctrl+V")
        add("select_none", "Select n&one", lambda: session.select(Selection()), "Ctrl+Shift+A")
        menu.addSeparator()
        add("rename", "Re&name family…", curator.rename, "F2", lambda: len(session.selection.families) == 1)
        add("merge", "&Merge families", curator.merge, "Ctrl+J", lambda: len(session.selection.families) > 1)
        add("split", "&Split at this merge step", curator.split, "Ctrl+T", lambda: session.selection.step is not None)
        add("move", "Mo&ve to family…", curator.move, "Ctrl+Shift+M", self._has_selected_queries)
        add("exclude", "E&xclude", curator.exclude, "Ctrl+Delete", self._has_selected_queries)
        add("restore", "Remove &edits", curator.restore, when=self._has_selected_queries)

    def _fill_library(self, menu: QMenu, curator: Curator, exporter: Exporter) -> None:
        add, add_for_both = self._adders(menu)
        add_for_both("open_library", "&Open library…", self.opener.library, "Ctrl+L")
        add("open_folder", "Open a &folder of families…", self.opener.library_folder, "Ctrl+Shift+L")
        add_for_both("open_prepared", "Open a p&repared library…", self.opener.prepared_library)
        add_for_both("prepare", "&Prepare and save the library…", exporter.prepared_library, when=self._has_library)
        menu.addSeparator()
        add(
            "add_selected",
            "Add the &selected new families to the library",
            partial(curator.add_to_library, selected=True),
            when=lambda: len(curator.new_families(selected=True)),
        )
        add(
            "add_all",
            "Add &all new families to the library",
            partial(curator.add_to_library, selected=False),
            when=lambda: len(curator.new_families(selected=False)),
        )

    def _fill_run(self, menu: QMenu) -> None:
        session = self.session
        add, add_for_both = self._adders(menu)

        def can_evaluate() -> bool:
            return session.inputs.library.member_count > 1

        def toggle_hit_table() -> None:
            self.opener.hit_table(wanted=not session.settings.hits)

        def choose_cluster() -> None:
            prompt = (
                "The address of a Dask scheduler, such as tcp://host:8786.\nLeave it empty to search on this computer."
            )
            address = self.ask.text("Search on a cluster", prompt, session.scheduler)
            session.use_cluster(session.scheduler if address is None else address)

        classify = self._by_workbench(session.classify, self.structure_work.run)
        add_for_both("classify", "&Classify", classify, "Ctrl+R", lambda: not session.running)
        add_for_both("cancel", "Ca&ncel", session.runner.cancel, "Esc", lambda: session.runner.busy)
        evaluator = Evaluator(self.window, session, self.ask)
        add("evaluate", "&Evaluate the library…", evaluator.start, "Ctrl+Shift+R", can_evaluate)
        menu.addSeparator()
        hits = add("hits", "Use a &hit table instead of searching…", toggle_hit_table)
        hits.setCheckable(True)
        session.settings_changed.connect(lambda: hits.setChecked(session.settings.hits is not None))
        cluster = add("cluster", "Search on a c&luster…", choose_cluster)
        cluster.setCheckable(True)
        cluster.setChecked(bool(session.scheduler))
        session.settings_changed.connect(lambda: cluster.setChecked(bool(session.scheduler)))

    def _fill_view(self, menu: QMenu) -> None:
        session = self.session
        workbenches = self.workbenches
        add, add_for_both = self._adders(menu)
        sequences = add_for_both("show_sequences", "Se&quences", partial(session.show_structures, False), "Ctrl+1")
        structures = add_for_both("show_structures", "&Structures", partial(session.show_structures, True), "Ctrl+2")
        workbench_group = QActionGroup(menu)
        for action in (sequences, structures):
            workbench_group.addAction(action).setCheckable(True)
        sequences.setChecked(True)
        session.workbench_changed.connect(lambda: (structures if session.on_structures else sequences).setChecked(True))
        menu.addSeparator()
        add_for_both("find", "&Filter the tables", lambda: workbenches.tables.filter.setFocus(), "Ctrl+F")

        def toggle_enlarged() -> None:
            workbenches.enlarge_inspector(enlarge.isChecked())

        enlarge = add("enlarge", "&Enlarge the inspector", toggle_enlarged, "F4")
        enlarge.setCheckable(True)
        workbenches.inspector.add_enlarge_button(enlarge)
        themes = menu.addMenu("&Theme")
        theme_group = QActionGroup(menu)
        for name in THEMES:
            action = self.commands.add(
                themes, name.lower(), f"&{name}", partial(use_theme, name), for_structures_too=True
            )
            theme_group.addAction(action).setCheckable(True)
            action.setChecked(name == current_theme())

    def _fill_help(self, menu: QMenu) -> None:
        def show_guide() -> None:
            browser = QTextBrowser()
            browser.setMarkdown(resource("guide.md").read_text("utf-8"))
            browser.setMinimumSize(760, 520)
            show_dialog(self.window, "guide", "Using SClassify", [browser])

        _, add_for_both = self._adders(menu)
        add_for_both("help", "&Using SClassify", show_guide, "F1")
        add_for_both("about", "&About SClassify", lambda: QMessageBox.about(self.window, "About SClassify", ABOUT))

    def _add_toolbar(self) -> None:
        toolbar = self.window.addToolBar("Main")
        toolbar.setMovable(False)
        toolbar.toggleViewAction().setVisible(False)
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.setIconSize(QSize(18, 18))
        for name, text in TOOLBAR.items():
            action = self.commands[name]
            action.setIcon(QIcon(str(resource(f"icons/{name}.svg"))))
            action.setIconText(text)
            action.setToolTip(f"{text} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
            toolbar.addAction(action)
        toolbar.addWidget(holding(row(STRETCH)))
        toolbar.addActions([self.commands["show_sequences"], self.commands["show_structures"]])

    def _add_context_menus(self) -> None:
        for view in self.window.findChildren(TableView):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            names = CONTEXT_COMMANDS[view.link.kind] if isinstance(view, LinkedView) else ("export_table",)
            view.addActions([self.commands[name] for name in ("copy", *names)])
