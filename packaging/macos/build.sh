#!/usr/bin/env bash
# UNTESTED: this has never been run on a Mac. It should build dist/SClassify.dmg, which is not signed.
set -euo pipefail
cd "$(dirname "$0")/../.."
python3 -m venv --clear build/venv
build/venv/bin/pip install ".[cluster,build]"
build/venv/bin/pyinstaller --noconfirm --clean packaging/sclassify.spec
hdiutil create -ov -volname SClassify -srcfolder dist/SClassify.app dist/SClassify.dmg
