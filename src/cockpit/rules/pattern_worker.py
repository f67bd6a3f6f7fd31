"""Run as a script: it reads lines and patterns, and prints the matching lines' numbers for each pattern in turn."""

import json
import re
import signal
import sys


def main() -> None:
    lines, searches = json.load(sys.stdin)
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    for pattern, spans, seconds in searches:
        # The signal has no handler, so it ends the process wherever the match has got to.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        search = re.compile(pattern).search
        found = [at for start, end in spans for at in range(start, end) if search(lines[at])]
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main()
