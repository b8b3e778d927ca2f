"""Getting results out."""

from functools import partial

from sclassify_gui.formats.tsv import write_files, write_table
from sclassify_gui.gui.ask import Asker, Button
from sclassify_gui.gui.session import Session
from sclassify_gui.model.table import Table
from sclassify_gui.report.files import write_analysis


class Exporter:
    def __init__(self, session: Session, ask: Asker) -> None:
        self._session, self._ask = session, ask

    def everything(self) -> None:
        if results := self._session.results:
            for folder in self._ask.folder("Export all tables to a folder"):
                question = f"{folder.name} holds the results of an earlier run. Replace them?"
                in_use = (folder / "run.json").exists()
                if not in_use or self._ask.question(question, Button.Yes | Button.Cancel, Button.Cancel) == Button.Yes:
                    self._session.write(partial(write_analysis, results.analysis, folder), f"Exported to {folder}")

    def table(self, table: Table) -> None:
        for path in self._ask.new_file("Export table", f"{table.name}.tsv"):
            self._session.write(partial(write_files, {path: partial(write_table, table)}), f"Exported to {path}")
