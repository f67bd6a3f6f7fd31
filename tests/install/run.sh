#!/usr/bin/env bash
# Install cockpit as a user would, outside the checkout, and play the demo. `run.sh wheel` tries only pip and the wheel.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

(cd "$source" && .venv/bin/python -m hatchling build -t wheel -d "$scratch/dist" >/dev/null)
wheel=$(echo "$scratch"/dist/*.whl)
cd "$scratch"
export TMPDIR=$scratch

play() {
  "$2" demo --headless >demo.log 2>&1 || { cat demo.log; exit 1; }
  grep -q '^DONE' demo.log
  echo "$1: the demo reached DONE"
}

with_pip() {
  "$source/.venv/bin/python" -m venv "$1"
  "$1/bin/pip" install --quiet "$2"
  play "pip, $1" "$1/bin/cockpit"
}

with_uv() {
  UV_TOOL_DIR=$scratch/uv-$1 UV_TOOL_BIN_DIR=$scratch/uv-$1/bin wheel/bin/uv tool install --quiet "$2"
  play "uv, $1" "uv-$1/bin/cockpit"
}

with_pip wheel "$wheel"
[[ ${1:-} == wheel ]] && exit
with_pip git "git+file://$source"
wheel/bin/pip install --quiet uv
with_uv wheel "$wheel"
with_uv git "git+file://$source"
