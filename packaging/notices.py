"""Put the notices and licence texts of everything that PyInstaller bundled into the archive."""

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).parent
LICENCE_NAMES = ("LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _licence_of(facts: metadata.PackageMetadata) -> str:
    classified = [each.rpartition(" :: ")[2] for each in facts.get_all("Classifier", []) if each.startswith("License")]
    return facts.get("License-Expression") or ", ".join(classified) or facts.get("License", "").partition("\n")[0]


def _python_packages(bundled: set[Path], licences: Path) -> Iterator[str]:
    """Copy each bundled package's licence files, and yield its row of the table."""
    for package in sorted(metadata.distributions(), key=lambda each: each.name.lower()):
        files = {Path(file.locate()).resolve(): file for file in package.files or ()}
        if files.keys() & bundled and package.name != "sclassify":
            for path, file in files.items():
                # Qt's wheels name the work of others inside them only in a bill of materials.
                is_licence = {"licenses", "sboms"} & set(file.parts) or file.name.upper().startswith(LICENCE_NAMES)
                if is_licence and path.suffix not in (".py", ".pyc"):
                    _copy(path, licences.joinpath(package.name, *file.parts[1:]))
            yield f"| {package.name} | {package.version} | {_licence_of(package.metadata)} |"


def _system_libraries(bundled: set[Path], licences: Path) -> Iterator[str]:
    """The same for the libraries that come from a Debian system, such as GLib and those of X11."""
    if not shutil.which("dpkg-query"):
        return
    patterns = [f"*/{path.name}" for path in bundled if path.is_relative_to("/usr/lib") and ".so" in path.name]
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    for name in sorted({line.partition(":")[0] for line in owners.splitlines()}):
        if (copyright_file := Path("/usr/share/doc", name, "copyright")).is_file():
            _copy(copyright_file, licences / name / "copyright")
            query = ["dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}", name]
            source = subprocess.run(query, capture_output=True, text=True, check=True).stdout
            yield f"| {name} | Debian's source package {source} | See `licences/{name}` |"
    shutil.copytree("/usr/share/common-licenses", licences / "common-licenses")  # those files refer to these


def write_notices(bundled: list[Path], folder: Path) -> None:
    """Write LICENSE, NOTICE.md with a table of all that is bundled, and the folder of licences."""
    sources = {path.resolve() for path in bundled}
    licences = shutil.copytree(HERE / "licences", folder / "licences")
    shutil.copyfile(HERE.parent / "LICENSE", folder / "LICENSE")
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))  # the second is where Windows has it
    _copy(next(path for place in places for path in place.glob("LICENSE*")), licences / "Python/LICENSE.txt")
    lines = [
        (HERE.parent / "NOTICE.md").read_text("utf-8"),
        "## All that this build includes\n",
        "| Library | Version | Licence |",
        "|---|---|---|",
        f"| Python | {sys.version.split()[0]} | Python Software Foundation License |",
        *_python_packages(sources, licences),
        *_system_libraries(sources, licences),
    ]
    (folder / "NOTICE.md").write_text("\n".join(lines) + "\n", "utf-8")
