"""Small widgets that several panels use."""

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

STRETCH = None  # in a row or a column, a gap that takes up the spare space
ACROSS = Qt.Orientation.Horizontal
DOWN = Qt.Orientation.Vertical
LONGEST_TIP = 2000  # characters
Widget = TypeVar("Widget", bound=QWidget)


def faint(colour: QColor | str, opacity: int = 45) -> QColor:
    """Return a translucent copy of a colour. The opacity is from 0 to 255."""
    shade = QColor(colour)
    shade.setAlpha(opacity)
    return shade


def named(widget: Widget, name: str, tip: str = "") -> Widget:
    """Give a widget a tooltip, and a name for tests and screen readers, and return it."""
    widget.setObjectName(name)
    widget.setAccessibleName(name.replace("_", " "))
    widget.setToolTip(tip)
    return widget


def plain_label(text: str = "", wrap: bool = True) -> QLabel:
    """Return a selectable label for plain text. Qt would render anything from a user's file that looks like HTML."""
    label = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def heading(text: str) -> QLabel:
    """Return a plain label in bold."""
    label = plain_label(text, wrap=False)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def plain_tip(text: str) -> str:
    """Return text escaped for a tooltip, since tooltips have no plain-text mode."""
    return f"<qt>{html.escape(text[:LONGEST_TIP]).replace(chr(10), '<br>')}</qt>" if text else ""


def _filled(layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addStretch()
    return layout


def row(*parts: QWidget | QLayout | None) -> QBoxLayout:
    """Return a layout with these parts from left to right, and no margins."""
    return _filled(QHBoxLayout(), parts)


def column(*parts: QWidget | QLayout | None) -> QBoxLayout:
    """Return a layout with these parts from top to bottom, and no margins."""
    return _filled(QVBoxLayout(), parts)


def holding(layout: QLayout) -> QWidget:
    """Return a plain widget that holds a layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def choice_box(name: str, helps: dict[str, str]) -> QComboBox:
    """Return a drop-down list of the keys of `helps`, with its values as their tooltips."""
    box = named(QComboBox(), name)
    for number, (choice, help_) in enumerate(helps.items()):
        box.addItem(choice)
        box.setItemData(number, help_, Qt.ItemDataRole.ToolTipRole)
    return box


def split(name: str, orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    """Return a splitter of these widgets, each with its first size in pixels."""
    splitter = named(QSplitter(orientation, childrenCollapsible=False, handleWidth=8), f"split_{name}")
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter


def show_dialog(
    parent: QWidget, name: str, title: str, parts: Sequence[QWidget], accepted: Callable[[], object] | None = None
) -> None:
    """Show widgets in a dialog with OK and Cancel, or with only Close if there is nothing to accept."""
    dialog = named(QDialog(parent), name)
    button = QDialogButtonBox.StandardButton
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox(button.Ok | button.Cancel if accepted else button.Close)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout = column(*parts, buttons)
    layout.setContentsMargins(12, 12, 12, 12)
    dialog.setLayout(layout)
    if accepted:
        dialog.accepted.connect(accepted)
        dialog.open()
    else:
        dialog.show()
