import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import read_tsv

from sclassify_gui import __version__
from sclassify_gui.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "resources/guide.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"^    (?:\.venv/bin/)?sclassify (.*)", re.MULTILINE)
PLACEHOLDER = re.compile(r"\b(PATH|DIR|PROJECT)\b")


def commands():
    return main.commands | main.commands["library"].commands


@pytest.fixture(autouse=True)
def beside_the_example(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "resources/example", tmp_path / "resources/example")
    monkeypatch.chdir(tmp_path)


def test_the_api_page_runs(tmp_path):
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)), {})
    assert len(read_tsv(tmp_path / "results/assignments.tsv")) > 200


def test_the_commands_run():
    """A synopsis cannot, but its options must exist."""
    ran = 0
    for line in (line for page in PAGES for line in COMMAND.findall(page.read_text("utf-8").replace("\\\n", ""))):
        words = shlex.split(line, comments=True)
        if PLACEHOLDER.search(line):
            known = {name for option in commands()[words[words[0] == "library"]].params for name in option.opts}
            assert {word for word in words if word.startswith("--")} <= known, line
        else:
            result = CliRunner().invoke(main, words, catch_exceptions=False)
            assert result.exit_code == 0 and Path(words[words.index("--out") + 1]).exists(), (line, result.stderr)
            ran += 1
    assert ran >= 7


def test_every_option_is_documented_and_every_link_leads_somewhere():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    options = {name for command in commands().values() for each in command.params for name in each.opts}
    assert not [name for name in options if name.startswith("--") and name not in text]
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / (file or page.name)
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert target.exists() and (not anchor or anchor in anchors), (page.name, file, anchor)
    assert f"## {__version__}" in (ROOT / "CHANGELOG.md").read_text("utf-8")
