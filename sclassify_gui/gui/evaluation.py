"""The library's full evaluation, in a dialog of its own."""

from PySide6.QtCore import QObject, Slot
from PySide6.QtWidgets import QApplication, QPushButton, QTabWidget, QWidget

from sclassify_gui.data.choices import RULES
from sclassify_gui.data.table import Table
from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.saving import save_in_folder
from sclassify_gui.gui.series_plot import Legend, SeriesPlot
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.tasks import Publish, Request
from sclassify_gui.gui.widgets import STRETCH, column, holding, named, plain_label, row, show_dialog
from sclassify_gui.pipeline.evaluate import evaluate
from sclassify_gui.report import sentences
from sclassify_gui.report.evaluation import breakdown_tables
from sclassify_gui.report.files import evaluation_files
from sclassify_gui.report.series import grouped_series
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.validate.cross_validation import Evaluation
from sclassify_gui.validate.sample import training_sample_size

TITLES = ("By family size", "By identity", "By batch size", "Pairwise", "Confused families")
# The breakdowns that have a plot, and the titles of their x axes.
PLOTTED = {
    "by_size": "Members of the family",
    "by_identity": "Identity within the family",
    "by_batch": "Queries in the batch",
}


def _page(table: Table, rule: str) -> QWidget:
    """Return the tab for one breakdown: its table, under a plot if it has one."""
    view = TableView(table.name)
    view.show_table(table)
    if table.name not in PLOTTED:
        return view
    plot = SeriesPlot(f"{table.name}_plot", PLOTTED[table.name])
    legend = Legend()
    groups, series, aside = grouped_series(table, rule)
    plot.apply_palette(QApplication.palette())
    plot.setRange(xRange=(0, max(len(groups) - 1, 1)), yRange=(0, 1), padding=0.05)
    plot.getAxis("bottom").setTicks([list(enumerate(groups))])
    plot.setLabel("bottom", PLOTTED[table.name])
    plot.set_percent_ticks("left", 0, 1)
    plot.show_series(series)
    if len(groups) < 2:  # a line through one point would be invisible
        for line in plot.listDataItems():
            line.setSymbol("o")
            line.setSymbolBrush(line.opts["pen"].color())
            line.setSymbolSize(5 * line.opts["pen"].width())
    legend.show_series(series, aside=aside)
    layout = column(legend, plot, view)
    layout.setStretchFactor(plot, 3)
    layout.setStretchFactor(view, 2)
    return holding(layout)


class Evaluator(QObject):
    """Runs the evaluation, shows it, and saves its tables on request."""

    def __init__(self, window: QWidget, session: Session, ask: Asker) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._ask = ask

    def start(self) -> None:
        """Cross-validate the library with the present method under both rules, and then open the dialog."""
        session = self._session
        project = session.project
        library = project.inputs.library
        settings = project.settings

        def work(scheduler: str, monitor: Monitor, _: Publish) -> tuple[Evaluation, list[Table]]:
            monitor.scheduler = scheduler
            sample = training_sample_size(library)
            evaluation = evaluate(library, [settings.method], RULES, settings, monitor, sample, earlier=project.job)
            return evaluation, breakdown_tables(evaluation)

        title = "Evaluating\N{HORIZONTAL ELLIPSIS}"
        session.runner.submit(Request(work, self._show, title, capture=lambda: session.scheduler))

    @Slot(object)
    def _show(self, found: tuple[Evaluation, list[Table]]) -> None:
        evaluation, tables = found
        tabs = named(QTabWidget(), "evaluation_tabs")
        for title, table in zip(TITLES, tables, strict=True):
            tabs.addTab(_page(table, evaluation.settings.rule_in_use), title)
        tabs.setMinimumSize(780, 480)
        save = named(QPushButton("Save the tables…", autoDefault=False), "save_evaluation")
        save.clicked.connect(lambda: self._save(evaluation))
        parts = [
            plain_label("\n".join(sentences.findings(evaluation, with_reasons=False)), wrap=False),
            tabs,
            holding(row(save, STRETCH)),
        ]
        show_dialog(self._window, "evaluation", "Evaluation of the library", parts)

    def _save(self, evaluation: Evaluation) -> None:
        save_in_folder(
            self._session, self._ask, "Save the evaluation in a folder", lambda _: evaluation_files(evaluation)
        )
