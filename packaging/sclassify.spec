# PyInstaller's recipe, for all three systems: one folder with the window and the command line.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from sclassify_gui import __version__

here = Path(SPECPATH)
sys.path.insert(0, str(here))
from notices import write_notices

icon = str(Path(workpath, "sclassify.png"))
drawing = QImageReader(str(here.parent / "resources/icons/sclassify.svg"))
drawing.setScaledSize(QSize(512, 512))
Path(workpath).mkdir(parents=True, exist_ok=True)
assert drawing.read().save(icon)

found = Analysis(
    [str(here / "launcher.py")],
    datas=[
        *(each for name in ("sclassify_gui", "mini3di", "scoring_matrices") for each in collect_data_files(name)),
        *collect_data_files("distributed"),
        *copy_metadata("sclassify", recursive=True),  # with the licences
        *copy_metadata("distributed", recursive=True),  # it compares versions with the cluster's
    ],
    hiddenimports=[
        *collect_submodules("pyhmmer", lambda name: ".tests" not in name),
        *collect_submodules("pyhmmer.platform"),  # a namespace package, which the search above passes by
    ],
    excludes=["readline", "tkinter", "pyqtgraph.examples", "pyqtgraph.opengl"],
    # The caches go by the source's checksums, so it has to be there.
    module_collection_mode={"sclassify_gui": "py"},
)
archive = PYZ(found.pure)
programs = [
    EXE(
        archive,
        found.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        argv_emulation=not console,  # macOS hands over a double-clicked project as an event
    )
    for name, console in (("sclassify", True), ("sclassify-gui", False))
]
folder = COLLECT(*programs, found.binaries, found.datas, name="SClassify")
bundled = [Path(source) for _, source, _ in (*found.pure, *found.binaries, *found.datas) if source not in (None, "-")]
write_notices(bundled, Path(DISTPATH, "SClassify"))

if sys.platform == "darwin":
    project = {"CFBundleTypeName": "SClassify project", "CFBundleTypeExtensions": ["sclassify"]}
    BUNDLE(
        folder,
        name="SClassify.app",
        icon=icon,
        version=__version__,
        info_plist={"CFBundleExecutable": "sclassify-gui", "CFBundleDocumentTypes": [project]},
    )
    write_notices(bundled, Path(DISTPATH, "SClassify.app/Contents/Resources"))
