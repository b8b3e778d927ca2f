#!/usr/bin/env bash
# Sets everything up and runs the tests on several cores. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
bash packaging/setup.sh test
exec .venv/bin/python -m pytest -n auto --maxprocesses 4 "$@"
