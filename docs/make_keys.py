"""Write keys.md from the key definitions."""

from pathlib import Path

from cockpit.screens.keymap import key_groups

HEAD = """# Keys

<!-- Written by make_keys.py from the key definitions; `make docs` renews it. -->

`?` lists the keys of the screen in view, and `:` finds a command by its name. A key that cannot act says why. Enter
approves nothing. To [change a key](screens.md#changing-keys), name its group and its action.
"""


def _as_code(press: str) -> str:
    return "`` ` ``" if press == "`" else "`" + press.replace("|", r"\|") + "`"


def page() -> str:
    lines = [HEAD]
    for group, keys in key_groups().items():
        lines += [f"## {group}", "", "| Key | Action | Does |", "|---|---|---|"]
        for key in keys:
            presses = " ".join(map(_as_code, key.presses.split()))
            lines.append(f"| {presses} | {key.action} | {key.help} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("keys.md").write_text(page(), encoding="utf-8")
