"""The menus, the toolbar and the tables' context menus."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QActionGroup, QIcon, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QTextBrowser

from sclassify_gui import __version__
from sclassify_gui.gui.commands import Commands
from sclassify_gui.gui.curating import Curator
from sclassify_gui.gui.evaluation import Evaluator
from sclassify_gui.gui.exporting import Exporter
from sclassify_gui.gui.linked_view import LinkedView
from sclassify_gui.gui.preferences import THEMES, current_theme, use_theme
from sclassify_gui.gui.recent import RecentMenu
from sclassify_gui.gui.results import Selection
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.widgets import STRETCH, holding, row, show_dialog
from sclassify_gui.runtime.resource import resource

if TYPE_CHECKING:
    from sclassify_gui.gui.main_window import MainWindow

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
IN_CONTEXT = {
    "queries": ("move", "exclude", "restore", "export_sequences", "export_table"),
    "families": ("rename", "merge", "add_selected", "export_sequences", "export_table"),
    "steps": ("split", "export_sequences", "export_table"),
}


def _either(
    session: Session, for_sequences: Callable[[], None], for_structures: Callable[[], None]
) -> Callable[[], None]:
    return lambda: (for_structures if session.on_structures else for_sequences)()


def _file(menu: QMenu, window: "MainWindow", commands: Commands) -> None:
    session, documents, opener = window.session, window.documents, window.opener
    add, exporter = partial(commands.add, menu), Exporter(window, session, window.ask)
    add("new", "&New project", documents.new, "Ctrl+N")
    add("open_project", "&Open project…", documents.choose_and_open, "Ctrl+O")
    menu.addMenu(RecentMenu(window, window.loader, documents))
    add("example", "Open the e&xample", lambda: documents.new(window.loader.example))
    add("structure_example", "Open the example of st&ructures", lambda: documents.new(window.placer.example))
    add("save", "&Save project", documents.save, "Ctrl+S", lambda: not session.project.is_empty)
    add(
        "save_as",
        "Save project &as…",
        partial(documents.save, ask_where=True),
        "Ctrl+Shift+S",
        lambda: not session.project.is_empty,
    )
    menu.addSeparator()
    add("open_queries", "Open &queries…", opener.queries, "Ctrl+U")
    add("enter", "Enter seq&uences…", opener.type_in)
    menu.addSeparator()

    def has_results() -> object:
        return session.project.structures.job if session.on_structures else session.results

    add("export", "&Export…", _either(session, exporter.choose, window.placer.export), "Ctrl+E", has_results)
    add(
        "export_table",
        "Export this &table as shown…",
        lambda: exporter.table(window.table_in_view().shown()),
        "",
        lambda: not session.project.is_empty,
    )
    add(
        "export_sequences",
        "Export the selected se&quences…",
        exporter.sequences,
        "",
        lambda: len(session.selection.queries),
    )
    figures = partial(commands.add, menu.addMenu("Export a &figure"), when=has_results)
    figures(
        "export_curves",
        "&Accuracy and mis-classification…",
        lambda: exporter.figure(window.figure(inspected=False), "curves"),
    )
    figures(
        "export_tradeoff", "The &trade-off…", lambda: exporter.figure(window.curves.shown(tradeoff=True), "tradeoff")
    )
    figures("export_counts", "&Counts…", partial(exporter.figure, window.curves.counts, "counts"))
    figures(
        "export_inspected", "The &inspector's plot…", lambda: exporter.figure(window.figure(inspected=True), "family")
    )
    menu.addSeparator()
    add("quit", "Qu&it", window.close, "Ctrl+Q")


def _edit(menu: QMenu, window: "MainWindow", commands: Commands, curator: Curator) -> None:
    session, add = window.session, partial(commands.add, menu)
    undo = add("undo", "&Undo", partial(session.travel, True), "Ctrl+Z", lambda: session.history.past)
    redo = add("redo", "&Redo", partial(session.travel, False), "Ctrl+Shift+Z", lambda: session.history.future)

    def name_the_steps() -> None:
        for action, verb, steps in ((undo, "&Undo", session.history.past), (redo, "&Redo", session.history.future)):
            action.setText(f"{verb}: {steps[-1].title.replace('&', '&&')}" if steps else verb)

    def any_query() -> int:
        return len(session.selection.queries)

    session.project_changed.connect(name_the_steps)
    menu.addSeparator()
    add("copy", "&Copy rows", lambda: window.table_in_view().copy(), "Ctrl+C")
    add("paste", "&Paste sequences", window.opener.paste, "Ctrl+V")
    add("select_none", "Select n&one", lambda: session.select(Selection()), "Ctrl+Shift+A")
    menu.addSeparator()
    add("rename", "Re&name family…", curator.rename, "F2", lambda: len(session.selection.families) == 1)
    add("merge", "&Merge families", curator.merge, "Ctrl+J", lambda: len(session.selection.families) > 1)
    add("split", "&Split at this merge step", curator.split, "Ctrl+T", lambda: session.selection.step is not None)
    add("move", "Mo&ve to family…", curator.move, "Ctrl+Shift+M", any_query)
    add("exclude", "E&xclude", curator.exclude, "Ctrl+Delete", any_query)
    add("restore", "Remove &edits", curator.restore, "", any_query)


def _library(menu: QMenu, window: "MainWindow", commands: Commands, curator: Curator) -> None:
    add = partial(commands.add, menu)
    add("open_library", "&Open library…", window.opener.library, "Ctrl+L")
    add("open_folder", "Open a &folder of families…", window.opener.library_folder, "Ctrl+Shift+L")
    add("open_prepared", "Open a p&repared library…", window.opener.prepared_library)
    session = window.session

    def has_library() -> bool:
        return (
            bool(session.project.structures.library) if session.on_structures else not session.inputs.library.is_empty
        )

    add(
        "prepare",
        "&Prepare and save the library…",
        Exporter(window, session, window.ask).prepared_library,
        "",
        has_library,
    )
    menu.addSeparator()
    some, every = (partial(curator.add_to_library, selected) for selected in (True, False))
    add(
        "add_selected",
        "Add the &selected new families to the library",
        some,
        "",
        lambda: len(curator.new_families(True)),
    )
    add("add_all", "Add &all new families to the library", every, "", lambda: len(curator.new_families(False)))


def _run(menu: QMenu, window: "MainWindow", commands: Commands) -> None:
    session, add = window.session, partial(commands.add, menu)
    add(
        "classify",
        "&Classify",
        _either(session, session.classify, window.placer.run),
        "Ctrl+R",
        lambda: not session.running,
    )
    add("cancel", "Ca&ncel", session.runner.cancel, "Esc", lambda: session.runner.busy)
    evaluator = Evaluator(window, session, window.ask)
    add(
        "evaluate",
        "&Evaluate the library…",
        evaluator.start,
        "Ctrl+Shift+R",
        lambda: session.inputs.library.member_count > 1,
    )
    menu.addSeparator()
    hits = add(
        "hits", "Use a &hit table instead of searching…", lambda: window.opener.hit_table(not session.settings.hits)
    )
    hits.setCheckable(True)
    session.settings_changed.connect(lambda: hits.setChecked(session.settings.hits is not None))

    def choose_cluster() -> None:
        prompt = "The address of a Dask scheduler, such as tcp://host:8786.\nLeave it empty to search on this computer."
        address = window.ask.text("Search on a cluster", prompt, session.scheduler)
        session.use_cluster(session.scheduler if address is None else address)

    cluster = add("cluster", "Search on a c&luster…", choose_cluster)
    cluster.setCheckable(True)
    cluster.setChecked(bool(session.scheduler))
    session.settings_changed.connect(lambda: cluster.setChecked(bool(session.scheduler)))


def _view(menu: QMenu, window: "MainWindow", commands: Commands) -> None:
    session, benches = window.session, QActionGroup(menu)
    for number, (name, text) in enumerate((("show_sequences", "Se&quences"), ("show_structures", "&Structures"))):
        block = commands.add(menu, name, text, partial(session.show_structures, bool(number)), f"Ctrl+{number + 1}")
        benches.addAction(block).setCheckable(True)
    benches.actions()[0].setChecked(True)
    session.workbench_changed.connect(lambda: benches.actions()[session.on_structures].setChecked(True))
    menu.addSeparator()
    commands.add(menu, "find", "&Filter the tables", lambda: window.tables.filter.setFocus(), "Ctrl+F")
    enlarge = commands.add(menu, "enlarge", "&Enlarge the inspector", lambda: window.enlarge(enlarge.isChecked()), "F4")
    enlarge.setCheckable(True)
    window.inspector.offer(enlarge)
    themes, group = menu.addMenu("&Theme"), QActionGroup(menu)
    for name in THEMES:
        action = group.addAction(commands.add(themes, name.lower(), f"&{name}", partial(use_theme, name)))
        action.setCheckable(True)
        action.setChecked(name == current_theme())


def _help(menu: QMenu, window: "MainWindow", commands: Commands) -> None:
    def guide() -> None:
        browser = QTextBrowser()
        browser.setMarkdown(resource("guide.md").read_text("utf-8"))
        browser.setMinimumSize(760, 520)
        show_dialog(window, "guide", "Using SClassify", [browser])

    commands.add(menu, "help", "&Using SClassify", guide, "F1")
    commands.add(menu, "about", "&About SClassify", lambda: QMessageBox.about(window, "About SClassify", ABOUT))


def add_menus(window: "MainWindow", commands: Commands) -> None:
    curator, menu = Curator(window.session, window.loader, window.ask), window.menuBar().addMenu
    _file(menu("&File"), window, commands)
    _edit(menu("&Edit"), window, commands, curator)
    _library(menu("&Library"), window, commands, curator)
    _run(menu("&Run"), window, commands)
    _view(menu("&View"), window, commands)
    _help(menu("&Help"), window, commands)

    toolbar = window.addToolBar("Main")
    toolbar.setMovable(False)
    toolbar.toggleViewAction().setVisible(False)
    toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    toolbar.setIconSize(QSize(18, 18))
    for name, text in TOOLBAR.items():
        action = commands[name]
        action.setIcon(QIcon(str(resource(f"icons/{name}.svg"))))
        action.setIconText(text)
        action.setToolTip(f"{text} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        toolbar.addAction(action)
    toolbar.addWidget(holding(row(STRETCH)))
    toolbar.addActions([commands["show_sequences"], commands["show_structures"]])
    for view in window.findChildren(TableView):
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        names = IN_CONTEXT[view.link.kind] if isinstance(view, LinkedView) else ("export_table",)
        view.addActions([commands[name] for name in ("copy", *names)])
    commands.refresh()
