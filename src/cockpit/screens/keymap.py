"""The person's remapping of keys, checked against the keys of every screen."""

import re
from collections.abc import Iterable, Sequence

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.preferences import Remap, nearest, preferences_file
from cockpit.screens.keys import EVERYWHERE
from cockpit.screens.review.keys import KEYS as REVIEW_KEYS
from cockpit.screens.rules.keys import KEYS as RULES_KEYS
from cockpit.screens.run.keys import KEYS as RUN_KEYS
from cockpit.screens.todo.keys import KEYS as TODO_KEYS
from cockpit.screens.turns.keys import KEYS as TURNS_KEYS
from cockpit.widgets.keys import Key, plain_form

_SHARED = "everywhere"
_MOVES = "up|down|left|right|home|end|pageup|pagedown|insert|delete|f[1-9]|f1[0-2]"
_NAMED = re.compile(rf"enter|escape|space|backspace|(shift\+)?tab|(ctrl|alt)\+[a-z]|((ctrl|shift)\+)?({_MOVES})")
_NEVER_ARRIVE = re.compile(r"ctrl\+[bhim\[]|(ctrl|shift|alt)\+(enter|space|backspace|escape)|ctrl\+(tab|\d|shift\+.)")


def key_groups() -> dict[str, Sequence[Key]]:
    return {
        _SHARED: EVERYWHERE,
        "run": RUN_KEYS,
        "turns": TURNS_KEYS,
        "todo": TODO_KEYS,
        "review": REVIEW_KEYS,
        "rules": RULES_KEYS,
    }


def press_problem(press: str) -> str | None:
    if press == "ctrl+c":
        return tr("ctrl+c always quits")
    if _NEVER_ARRIVE.fullmatch(press):
        return tr("tmux or the terminal swallows `{key}`, or sends another key for it", key=press)
    if not (_NAMED.fullmatch(press) or (len(press) == 1 and press.isprintable())):
        return tr("`{key}` is no key; write a character, or a name such as enter, f5 or ctrl+d", key=press)
    return None


def chosen_presses(remaps: Sequence[Remap]) -> dict[Key, tuple[str, ...]]:
    """Clashes are looked for last, so that two keys can change places."""
    groups = key_groups() if remaps else {}
    keys = {_key_of(each, groups): each for each in remaps}
    chosen = {key: tuple(map(plain_form, each.presses)) for key, each in keys.items()}
    for key, each in keys.items():
        neighbours = groups.values() if each.group == _SHARED else (EVERYWHERE, groups[each.group])
        others = [other for group in neighbours for other in group if other is not key]
        for other in others:
            presses = chosen.get(other, other.presses.split())
            if other.gives_way and other not in keys and set(presses) & set(chosen[key]):
                chosen[other] = tuple(press for press in presses if press not in chosen[key])
        for press in chosen[key]:
            if problem := press_problem(press) or _clash(press, others, chosen, groups):
                raise CockpitError(problem, preferences_file(), each.line)
    return chosen


def _key_of(remap: Remap, groups: dict[str, Sequence[Key]]) -> Key:
    actions = {key.action: key for key in groups.get(remap.group, ())}
    if remap.action in actions:
        return actions[remap.action]
    if not actions:
        message = tr("unknown key `{key}`; {hint}", key=remap.group, hint=nearest(remap.group, list(groups)))
    elif any(key.action == remap.action for key in EVERYWHERE):
        message = tr("`{action}` belongs under `everywhere`", action=remap.action)
    else:
        hint = nearest(remap.action, list(actions))
        message = tr("`{group}` has no action `{action}`; {hint}", group=remap.group, action=remap.action, hint=hint)
    raise CockpitError(message, preferences_file(), remap.line)


def _clash(
    press: str, others: Iterable[Key], chosen: dict[Key, tuple[str, ...]], groups: dict[str, Sequence[Key]]
) -> str | None:
    for other in others:
        if press in chosen.get(other, other.presses.split()):
            action = f"{next(name for name, keys in groups.items() if other in keys)}.{other.action}"
            return tr("`{key}` is taken by {action}; give that another key", key=press, action=action)
    return None
