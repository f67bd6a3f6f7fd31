#!/usr/bin/env bash
# Install cockpit as a user would, outside the checkout, and try the installed program.
# `run.sh [INSTALLER-SOURCE...]`, such as `uv-git`, picks the ways. `wheel` is `pip-wheel`; `git` is the last commit.
# `action` is the install step of action.yml.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
python=$source/.venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

(cd "$source" && "$python" -m hatchling build -t wheel -d "$scratch/dist" >/dev/null)
cd "$scratch"
export TMPDIR=$scratch

tool() {
  [[ -d tools ]] || { "$python" -m venv tools && tools/bin/pip install --quiet uv pipx; }
  "tools/bin/$1" "${@:2}"
}

# Each puts the program in $1/bin.
with_pip() { "$python" -m venv "$1" && "$1/bin/pip" install --quiet "$2"; }
with_uv() { UV_TOOL_DIR=$1/tools UV_TOOL_BIN_DIR=$1/bin tool uv tool install --quiet --python "$python" "$2"; }
with_pipx() { PIPX_HOME=$scratch/pipx PIPX_BIN_DIR=$1/bin PIPX_MAN_DIR=$1/man tool pipx install --quiet --force "$2"; }
with_action() {
  mkdir "$1"
  local path
  path=$("$python" "$2/tests/install/action_steps.py" "$1")
  ln -s "${path%%:*}" "$1/bin"
}

expect() {
  local pattern=$1
  shift
  "$@" >said.log 2>&1 </dev/null && grep -q -- "$pattern" said.log && return
  cat said.log
  echo "$way: \`$*\` failed, or did not print \`$pattern\`" >&2
  exit 1
}

# As README.md has it, and then as bash calls it for `cockpit run --flow q<TAB>`.
complete_in_bash() (
  eval "$(_COCKPIT_COMPLETE=bash_source cockpit)"
  COMP_WORDS=(cockpit run --flow q) COMP_CWORD=3
  _cockpit_completion cockpit
  echo "${COMPREPLY[*]}"
)

try() (
  PATH=$1/bin:$PATH
  expect '^cockpit, version [0-9]' cockpit --version
  expect 'cockpit demo  *watch' cockpit --help
  expect 'cockpit run --all' cockpit run --help
  expect '^quick$' complete_in_bash
  expect '^#compdef cockpit' env _COCKPIT_COMPLETE=zsh_source cockpit
  expect '^DONE' cockpit demo --headless
)

(($#)) || set -- {pip,uv,pipx}-{wheel,git} action
for way in "$@"; do
  [[ $way == wheel ]] && way=pip-wheel
  case $way in
    pip-wheel | uv-wheel | pipx-wheel) package=$(echo "$scratch"/dist/*.whl) ;;
    pip-git | uv-git | pipx-git) package=git+file://$source ;;
    action) package=$source ;;
    *) echo "no such way: $way" >&2 && exit 2 ;;
  esac
  started=$SECONDS
  "with_${way%-*}" "$scratch/$way" "$package"
  try "$scratch/$way"
  echo "$way: --version, --help and completion work, and the demo reached DONE ($((SECONDS - started)) s)"
done
