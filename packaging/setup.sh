#!/usr/bin/env bash
# Installs what is missing: Qt's system libraries on Debian, then SClassify with the given extras in .venv.
set -euo pipefail
cd "$(dirname "$0")/.."
extras=${1:-}

if command -v apt-get >/dev/null; then
    # libglib2.0-0 has another name from Debian 13 on, so ask apt what is missing rather than dpkg.
    packages=(libegl1 libgl1 libglib2.0-0 libfontconfig1 fonts-dejavu-core libdbus-1-3 libxkbcommon0
        libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0
        libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libwayland-client0 libwayland-cursor0 libwayland-egl1)
    python3 -c 'import ensurepip' 2>/dev/null || packages+=(python3-venv)
    if ! plan=$(apt-get --simulate --no-upgrade install "${packages[@]}" 2>/dev/null) || [[ $plan == *$'\nInst '* ]]; then
        as_root=()
        [[ $(id -u) == 0 ]] || as_root=(sudo)
        echo "Installing Qt's system libraries." >&2
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq --yes --no-upgrade --no-install-recommends "${packages[@]}"
    fi
fi

stamp=".venv/installed-${extras:-base}"
if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing SClassify in .venv." >&2
    python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable ".${extras:+[$extras]}"
    cp pyproject.toml "$stamp"
fi
