#!/bin/sh
# Puts this folder's SClassify in your menu and in ~/.local/bin, and has it open .sclassify files.
# The folder stays where it is. With --remove, this is undone.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
bin=$HOME/.local/bin
entry=$data/applications/sclassify.desktop
type=$data/mime/packages/sclassify.xml
icon=$data/icons/hicolor/scalable/apps/sclassify.svg

if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$type" "$icon" "$bin/sclassify" "$bin/sclassify-gui"
else
    mkdir -p "$bin" "${entry%/*}" "${type%/*}" "${icon%/*}"
    ln -sf "$here/sclassify" "$here/sclassify-gui" "$bin/"
    cp "$here/sclassify.xml" "$type"
    cp "$here/sclassify.svg" "$icon"
    quoted=$(printf %s "$bin/sclassify-gui" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    { grep -v '^Exec=' "$here/sclassify.desktop" && printf 'Exec="%s" %%f\n' "$quoted"; } >"$entry"
fi
if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$data/applications"; fi
