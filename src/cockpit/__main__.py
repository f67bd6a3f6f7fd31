"""Picks the UI or a command before importing either."""

import sys


def main() -> None:
    from cockpit.cli.main import run_cli

    run_cli(sys.argv[1:], open_ui=_open_ui)


def _open_ui() -> None:
    from cockpit.app import open_ui

    open_ui()


if __name__ == "__main__":
    main()
