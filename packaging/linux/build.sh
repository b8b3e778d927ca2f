#!/usr/bin/env bash
# Builds dist/SClassify-VERSION-linux-ARCH.tar.gz, which needs no Python. It runs on this glibc or a later one.
set -euo pipefail
cd "$(dirname "$0")/../.."
python3 -m venv --clear build/venv
build/venv/bin/pip install --quiet --disable-pip-version-check ".[cluster,build]"
build/venv/bin/pyinstaller --noconfirm --clean --log-level WARN packaging/sclassify.spec
cp packaging/linux/{install.sh,sclassify.desktop,sclassify.xml} resources/icons/sclassify.svg dist/SClassify/
version=$(dist/SClassify/sclassify --version)
tar -C dist -czf "dist/SClassify-${version##* }-linux-$(uname -m).tar.gz" SClassify
