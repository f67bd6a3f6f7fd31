"""The baseline: a Textual app of one line, which any key changes."""

from textual.app import App, ComposeResult
from textual.widgets import Static


class Bare(App[None]):
    presses = 0

    def compose(self) -> ComposeResult:
        yield Static("ready")

    def on_key(self) -> None:
        self.presses += 1
        self.query_one(Static).update(str(self.presses))


if __name__ == "__main__":
    Bare().run()
