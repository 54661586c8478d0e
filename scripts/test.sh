#!/usr/bin/env bash
# Installs what is missing, then runs ruff, mypy, the check of imports, and pytest.
#
#   bash scripts/test.sh [arguments for pytest]
#   bash scripts/test.sh -m gpu
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
help_if_asked "$@"
set_up dev pretrained export documents ocr parquet serve chat mcp
cd "$ROOT"
"$PYTHON" -m ruff check .
"$PYTHON" -m ruff format --check .
"$PYTHON" -m mypy
"$PYTHON" -c 'from importlinter.cli import lint_imports_command as check; check()' --no-cache
"$PYTHON" -m pytest --numprocesses 2 "$@"
