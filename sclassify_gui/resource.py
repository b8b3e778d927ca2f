"""Files that ship with the program."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def resource(name: str) -> Path:
    """The wheel holds resources/ inside the package; a checkout holds it alongside."""
    folder = _PACKAGE / "resources"
    return (folder if folder.is_dir() else _PACKAGE.parent / "resources") / name
