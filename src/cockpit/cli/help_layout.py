"""How `--help` lists commands."""

from collections.abc import Iterable, Mapping

import click

_WHOLE = 200


class HelpLayout(click.Group):
    """Gives each command its whole first sentence, which click would cut to one line."""

    def sections(self, ctx: click.Context) -> Mapping[str, Iterable[str]]:
        return {"Commands": self.list_commands(ctx)}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in self.sections(ctx).items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl([(name, each.get_short_help_str(_WHOLE)) for name, each in commands if each])
