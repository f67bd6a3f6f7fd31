#!/bin/sh
# Drive the real agent programs against a scripted model. Arguments go to pytest, such as `-k codex`.
#
# The programs are installed once into $COCKPIT_AGENTS_CACHE (default .agents-cache). The tests then run with an
# empty environment, a scratch home and a dummy key, in a network namespace that has nothing but loopback.
# Needs Linux, unshare, ip, and either Node 22.19 or later with npm, or micromamba.
set -eu
cd "$(dirname "$0")/../.."

PROGRAMS="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @moonshot-ai/kimi-code@2.1.0
@google/gemini-cli@0.72.0 opencode-ai@1.19.5"
UV=0.14.0

fail() { echo "test-agents: $1" >&2; exit 2; }
new_node() { node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2219 ? 1 : 0)' 2>/dev/null; }

PATH=$PATH:/usr/sbin:/sbin
for tool in unshare ip; do
  command -v $tool >/dev/null || fail "needs \`$tool\` (Linux: util-linux and iproute2)"
done
mkdir -p "${COCKPIT_AGENTS_CACHE:=.agents-cache}"
cache=$(cd "$COCKPIT_AGENTS_CACHE" && pwd)

PATH=$cache/node/bin:$PATH
if ! new_node; then
  command -v micromamba >/dev/null || fail "needs Node 22.19 or later, or micromamba to install it"
  micromamba create --quiet --yes --prefix "$cache/node" --channel conda-forge 'nodejs>=22.19,<23'
  hash -r  # the shell remembers where the old Node was
fi
if [ "$(cat "$cache/installed" 2>/dev/null)" != "$PROGRAMS" ]; then
  # shellcheck disable=SC2086
  npm install --prefix "$cache/programs" --no-audit --no-fund --no-package-lock $PROGRAMS
  echo "$PROGRAMS" >"$cache/installed"
fi
if [ ! -x "$cache/uv-$UV/bin/uv" ]; then
  .venv/bin/python -m pip install --quiet --target "$cache/uv-$UV" "uv==$UV"
fi

programs=$cache/programs/node_modules/.bin
as_root=$([ "$(id -u)" = 0 ] || echo --map-root-user)
# In a process namespace of its own, whatever a program leaves running ends with the tests.
# shellcheck disable=SC2086
exec env -i LANG=C.UTF-8 COCKPIT_TEST_PROGRAMS="$programs" \
  PATH="$programs:$cache/uv-$UV/bin:$(dirname "$(command -v node)"):/usr/bin:/bin:/usr/sbin:/sbin" \
  unshare $as_root --net --pid --fork --kill-child --mount-proc \
  sh -c 'ip link set lo up && .venv/bin/pytest -q -m real_agents tests/real_agents "$@"; exit $?' sh "$@"
