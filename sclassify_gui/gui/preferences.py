"""The settings that are remembered between starts: the theme and the layout of the window."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

Role = QPalette.ColorRole
_ROLES = (Role.Window, Role.Base, Role.AlternateBase, Role.PlaceholderText, Role.Highlight, Role.HighlightedText)
# A theme has one colour for each of _ROLES.
THEMES = {
    "System": (),
    "Light": ("#efefef", "#ffffff", "#f5f5f5", "#707070", "#1f74b0", "#ffffff"),
    "Dark": ("#343638", "#222426", "#2a2c2e", "#a0a0a0", "#2472a8", "#ffffff"),
}


def preferences() -> QSettings:
    """Return the user's stored preferences."""
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "SClassify", "SClassify")


def recovery_folder() -> Path:
    """Return the folder for recovery copies of unsaved projects."""
    return Path(preferences().fileName()).parent / "recovery"


def current_theme() -> str:
    """Return the name of the stored theme."""
    name = str(preferences().value("theme"))
    return name if name in THEMES else "System"


def use_theme(name: str) -> None:
    """Apply a theme to the whole application, and remember it."""
    preferences().setValue("theme", name)
    palette = QPalette()  # with no colour of its own, it falls back on the system's
    if colours := THEMES[name]:
        QApplication.setStyle("Fusion")  # native styles ignore parts of a palette
        palette = QPalette(QColor(colours[0]))
        for role, colour in zip(_ROLES, colours, strict=True):
            palette.setColor(role, QColor(colour))
        for role in (Role.WindowText, Role.Text, Role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#8c8c8c"))
    QApplication.setPalette(palette)


def remember_layout(window: QWidget) -> None:
    """Store the window's geometry and the positions of its splitters."""
    stored = preferences()
    stored.setValue("layout/window", window.saveGeometry())
    for splitter in window.findChildren(QSplitter):
        stored.setValue(f"layout/{splitter.objectName()}", splitter.saveState())


def restore_layout(window: QWidget) -> None:
    """Apply whatever `remember_layout` stored."""
    stored = preferences()
    restorers = {splitter.objectName(): splitter.restoreState for splitter in window.findChildren(QSplitter)}
    for name, restore in {"window": window.restoreGeometry, **restorers}.items():
        if isinstance(state := stored.value(f"layout/{name}"), QByteArray):
            restore(state)
