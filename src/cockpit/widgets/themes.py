"""The themes. Every colour is one of the usual 256, so a default tmux pane shows them exactly."""

from rich.color import Color
from rich.terminal_theme import TerminalTheme
from textual.app import App
from textual.theme import Theme

_THEMES = (
    Theme(
        "dark",
        primary="#5fafd7",
        warning="#ffaf5f",
        error="#ff8787",
        success="#87d787",
        foreground="#e4e4e4",
        background="#121212",
        surface="#1c1c1c",
        panel="#303030",
        variables={"cursor-row": "#3a3a3a", "rule": "#585858"},
    ),
    Theme(
        "light",
        primary="#005f87",
        warning="#875f00",
        error="#af0000",
        success="#005f00",
        foreground="#1c1c1c",
        background="#ffffff",
        surface="#eeeeee",
        panel="#e4e4e4",
        dark=False,
        variables={"cursor-row": "#d7d7ff", "rule": "#a8a8a8"},
    ),
)


def install_themes(app: App[None]) -> None:
    """`terminal` has no colours of its own: it uses the terminal's sixteen, on its background."""
    native = app.available_themes["ansi-dark"]
    variables = native.variables | {"cursor-row": "ansi_default", "rule": "ansi_bright_black"}
    for theme in (*_THEMES, Theme(**{**vars(native), "name": "terminal", "variables": variables})):
        app.register_theme(theme)
    app.ansi_theme_dark, app.ansi_theme_light = map(_named_colours, _THEMES)


def _named_colours(theme: Theme) -> TerminalTheme:
    """What `green`, `red` and the other names in safe_text.py come out as."""
    violet = "#d7afff" if theme.dark else "#8700af"
    names = (theme.background, theme.error, theme.success, theme.warning, theme.primary, violet, theme.primary)
    colours = [Color.parse(str(name)).get_truecolor() for name in (*names, theme.foreground)]
    return TerminalTheme(colours[0], colours[-1], [*colours])
