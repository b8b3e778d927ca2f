#!/usr/bin/env bash
# Tries the archive that build.sh made, a wheel, and an install from git, each away from this checkout.
# Needs xvfb and unzip. Name some of "archive wheel git" to try only those.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/resources/example" "$work/"
example=$work/example

# With no Python on the path, and nothing from this user's home. The first word is the home to use.
alone() {
    local home=$1 && shift
    env -i HOME="$home" PATH=/nowhere DISPLAY="${DISPLAY:-}" XAUTHORITY="${XAUTHORITY:-}" "$@"
}

# The window has classified the example once its cached library lists the last model that it fits.
open_example() {
    rm -f "$1"/.cache/SClassify/*.sclassify-cache
    alone "$1" "$2/sclassify-gui" --example &
    until unzip -p "$1"/.cache/SClassify/*.sclassify-cache manifest.json 2>/dev/null | grep -c '"average set' >/dev/null; do kill -0 $! && sleep 0.2 || return 1; done
    pkill -INT -P $!
    wait $!
}

classify() {
    alone "$1" "$2/sclassify" classify --library "$example/enzymes.fasta" --queries "$example/queries.fasta" \
        --out "$1/out" --project "$1/example.sclassify"
    grep -qw known "$1/out/assignments.tsv"
}

archive() {
    local home=$work/archive-home
    mkdir "$home" "$work/first place" && cd "$work/first place"
    tar -xzf "$(ls -t "$root"/dist/SClassify-*-linux-*.tar.gz | head -1)"
    grep -q "GNU LESSER GENERAL PUBLIC LICENSE" SClassify/licences/LGPL-3.0.txt
    grep -rq "Mozilla Public License" SClassify/licences/gemmi
    grep -qi "^| PySide6.Essentials |" SClassify/NOTICE.md
    open_example "$home" "$PWD/SClassify"
    classify "$home" "$PWD/SClassify"
    cd / && mv "$work/first place/SClassify" "$work/moved" && touch "$work/compiled"
    HOME=$home XDG_DATA_HOME= "$work/moved/install.sh"
    open_example "$home" "$home/.local/bin"
    classify "$home" "$home/.local/bin"
    [ -n "$(find "$home" -name '*.nbc')" ] && [ -z "$(find "$home" -name '*.nbc' -newer "$work/compiled")" ]
    alone "$home" "$work/moved/sclassify" export "$home/example.sclassify" --out "$home/exported"
    alone "$home" "$work/moved/sclassify" consensus --library "$example/structures/library" \
        --labels "$example/structures/labels.tsv" --queries "$example/structures/queries" --out "$home/placed"
}

installed() {
    mkdir "$work/$1-home" && cd "$work/$1-home"
    python3 -m venv "$work/$1"
    "$work/$1/bin/pip" install --quiet --disable-pip-version-check "$2"
    open_example "$PWD" "$work/$1/bin"
    classify "$PWD" "$work/$1/bin"
}

[ -n "${DISPLAY:-}" ] || { trap - EXIT && rm -rf "$work" && exec xvfb-run -a "$0" "$@"; }
for kind in ${*:-archive wheel git}; do
    case $kind in
    archive) archive ;;
    wheel)
        python3 -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$work" "$root"
        installed wheel "$work"/sclassify-*.whl
        ;;
    git) installed git "git+file://$root" ;;
    *) echo "Choose from archive, wheel and git." >&2 && exit 2 ;;
    esac
    echo "The $kind works."
done
