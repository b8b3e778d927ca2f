"""The entry point of the frozen program. Its file's name says whether it is the window or the command line."""

import os
import sys
from pathlib import Path

os.environ.setdefault("NUMBA_CACHE_LOCATOR_CLASSES", "kernel_cache.Locator")

if Path(sys.argv[0]).stem.lower().endswith("-gui"):
    from sclassify_gui.gui.app import main as window

    sys.exit(window())
else:
    from sclassify_gui.cli.main import main as command

    command()
