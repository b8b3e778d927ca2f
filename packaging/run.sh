#!/usr/bin/env bash
# Sets everything up and opens the window: on the example, unless arguments say otherwise.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
bash "$root/packaging/setup.sh"
exec "$root/.venv/bin/sclassify-gui" "${@:---example}"
