"""The cache of compiled kernels, tried on a copy of the package that has one small kernel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sclassify_gui

SCRIPT = """
from sclassify_gui.hot.loop import answer
print(answer(), "loaded" if answer.stats.cache_hits else "compiled")
"""
MODULES = {
    "hot/loop.py": "from sclassify_gui.runtime.jit import kernel\nfrom sclassify_gui.cold.derived import TWICE\n"
    "@kernel\ndef answer():\n    return TWICE\n",
    "cold/derived.py": "from sclassify_gui.cold import (\n    base,\n)\nTWICE = 2 * base.VALUE\n",
    "cold/base.py": "VALUE = 21\n",
}


@pytest.fixture
def package(tmp_path, own_cache):
    folder = tmp_path / "installed/sclassify_gui"
    for name, text in MODULES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "runtime").mkdir()
    for name in ("__init__.py", "runtime/jit.py", "runtime/resource.py"):
        shutil.copy(Path(sclassify_gui.__file__).parent / name, folder / name)
    return folder


def run(package, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    done = subprocess.run(
        [sys.executable, "-B", "-c", SCRIPT], cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert done.stderr == ""
    return done.stdout.strip()


def test_a_constant_from_another_folder_is_never_stale(package):
    assert [run(package), run(package)] == ["42 compiled", "42 loaded"]
    (package / "cold/base.py").write_text("VALUE = 25\n")
    assert run(package) == "50 compiled"


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_an_emptied_file_is_compiled_again(package, suffix):
    run(package)
    (path,) = package.rglob(f"*{suffix}")
    path.write_bytes(b"")
    assert [run(package), run(package)] == ["42 compiled", "42 loaded"]


def test_a_file_that_is_damaged_inside_is_compiled_again(package):
    run(package)
    (path,) = package.rglob("*.nbc")
    content = path.read_bytes()
    path.write_bytes(content[:500] + bytes(500) + content[1000:])
    assert run(package) == "42 compiled"


def test_an_installation_that_cannot_be_written(package, own_cache):
    (blocked := package / "hot/__pycache__").touch()  # no folder can be made here, even by root
    no_home = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert [run(package, **no_home), run(package, **no_home)] == ["42 compiled", "42 loaded"]
    assert list(own_cache.rglob("*.nbc"))
    assert run(package, **no_home, SCLASSIFY_CACHE=str(blocked / "cache")) == "42 compiled"
