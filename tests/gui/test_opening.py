from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QPlainTextEdit
from support import write_fasta


def choose(driver, name, text):
    driver[name].setCurrentText(text)
    driver[name].activated.emit(driver[name].currentIndex())
    return driver.wait()


def test_the_dialog_previews_each_choice_and_recent_files_keep_it(start, tmp_path, monkeypatch):
    records = [(f"d{n} a.1.{n // 2}.{n + 1} group_{n % 3}", "MKVLW" + "A" * n) for n in range(4)]
    monkeypatch.setattr(
        QFileDialog, "getOpenFileNames", lambda *_: ([str(write_fasta(tmp_path / "a&b.fa", records))], "")
    )
    driver = start().trigger("open_library")
    assert driver.column("preview_records", "id") == ["d0", "d1", "d2", "d3"] and driver.says("4 proteins, 4 families")
    assert choose(driver, "level", "superfamily").column("preview_families", "size") == ["2", "2"]
    choose(driver, "family_field", "word 3")
    assert driver.says("no level") and not driver["open"].isEnabled()
    choose(driver, "level", "the whole label").qtbot.keyClicks(driver["family_pattern"], r"_(\d)")
    assert driver.wait().column("preview_records", "family") == ["0", "1", "2", "0"]
    assert driver.press("open").column("families", "family") == ["0", "1", "2"]

    again = start()
    (entry,) = again["recent"].actions()
    assert "a&&b.fa" in entry.text()
    entry.trigger()
    assert again.wait().column("families", "size") == ["2", "1", "1"]


def test_unclear_families_open_the_dialog_where_a_table_can_be_added(start, world, tmp_path, monkeypatch):
    driver = start("--library", world.queries).wait()
    assert driver.says("No family labels were found") and not driver["open"].isEnabled()
    (tmp_path / "labels.csv").write_text("fam0_0,x\nfam0_1,x\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "labels.csv"), ""))
    assert driver.press("choose_labels").press("open").column("families", "size") == ["2"]
    assert set(driver.column("problems", "cause")) == {"Skipped: a sequence with no family label."}
    assert driver.column("problems", "line")[0] == "5"


def test_dropped_files_find_their_place(start, world, tmp_path):
    driver = start().wait().drop(world.queries)
    assert len(driver.session.inputs.queries) == 27
    assert driver.drop(world.library).press("open").session.inputs.library.member_count == 64
    assert len(driver.drop(world.library, on="queries").session.inputs.queries) == 27 + 64
    (tmp_path / "labels.csv").write_text("fam0_0,extra\n")
    assert "extra" in driver.drop(tmp_path / "labels.csv", world.queries).press("open").column("families", "family")


def test_a_labelled_file_can_serve_as_queries(start, world):
    assert len(start().drop(world.library).press("as_queries").session.inputs.queries) == 64


def test_pasted_and_typed_sequences_keep_their_origin(start, world):
    driver = start("--library", world.library, "--queries", world.queries)
    QApplication.clipboard().setText(world.asked[0][1].lower())
    driver.trigger("paste").trigger("enter")
    driver["type_in"].findChild(QPlainTextEdit).setPlainText(f">typed\n{world.asked[2][1]}")
    driver["type_in"].accept()
    driver.trigger("classify")
    assert driver.column("assignments", "file")[-3:] == ["queries.fa", "Pasted text 1", "Pasted text 2"]
    assert driver.column("assignments", "query")[-2:] == ["sequence_1", "typed"]
    assert driver.column("assignments", "family")[-2:] == ["fam0", "fam1"]


def test_libraries_are_switched_on_and_off(start, world, tmp_path):
    extra = write_fasta(tmp_path / "extra.fa", [("x fam8", world.asked[16][1]), ("y fam0", world.asked[0][1])])
    driver = start("--library", world.library, extra, "--queries", world.queries).trigger("classify")
    assert driver.column("families", "size")[0] == "9" and len(driver.column("new_families", "family")) == 1
    driver["libraries"].item(1).setCheckState(Qt.CheckState.Unchecked)
    assert driver.wait().session.results is None
    assert len(driver.trigger("classify").column("new_families", "family")) == 2
    driver["libraries"].setCurrentRow(0)
    driver["libraries"].actions()[-1].trigger()
    assert driver.wait()["libraries"].count() == 1 and driver.column("families", "size") == []
