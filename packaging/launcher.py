"""The entry point of the frozen program. Its file's name says whether it is the window or the command line."""

import sys
from pathlib import Path

if Path(sys.argv[0]).stem.lower().endswith("-gui"):
    from sclassify_gui.gui.app import main as window

    sys.exit(window())
else:
    from sclassify_gui.cli.main import main as command

    command()
