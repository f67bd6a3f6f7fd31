# Each folder beside this file holds a stand-in for one program, and is put first on a check's PATH.
# The real program gets the PATH without it.
rest=":$PATH:"
while case $rest in *":${0%/*}:"*) true ;; *) false ;; esac; do
  rest="${rest%%":${0%/*}:"*}:${rest#*":${0%/*}:"}"
done
rest=${rest#:}
PATH=${rest%:}
[ -n "$COCKPIT_TEST_RESULTS" ] && [ -x "$COCKPIT_PYTHON" ] || exec "${0##*/}" "$@"
exec "$COCKPIT_PYTHON" -I -S "${0%/*}/../wrap.py" "${0##*/}" "$@"
