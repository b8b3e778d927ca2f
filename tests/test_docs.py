import re
import shutil
from pathlib import Path

from support import read_tsv

ROOT = Path(__file__).parent.parent


def test_the_api_page_runs(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "resources/example", tmp_path / "resources/example")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)), {})
    assert len(read_tsv(tmp_path / "results/assignments.tsv")) > 200
