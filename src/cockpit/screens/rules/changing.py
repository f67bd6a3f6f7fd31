"""The dialogs that lead to a change of the library, and its undoing."""

import asyncio
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.rules import distilling, rule_text
from cockpit.rules.editing import DEFAULT_TEAM, Editor, RuleEdit
from cockpit.rules.rule import CANDIDATE, RETIRED, STATUSES, Fields, Rule
from cockpit.rules.rule_status import RuleStatus
from cockpit.rules.similarity import likeness, words
from cockpit.screens.form import Field, Form
from cockpit.screens.rules.keys import shown
from cockpit.screens.rules.rule_filter import INBOX
from cockpit.widgets.dialogs import Choose, Option, Pager, confirmation
from cockpit.widgets.keys import Key
from cockpit.widgets.safe_text import BAD, QUIET, Line, plain

if TYPE_CHECKING:
    from cockpit.screens.rules.screen import RulesScreen

_LISTS = ("scope", "symbols")


async def write_rule(screen: "RulesScreen") -> None:
    def add(editor: Editor, typed: Fields) -> RuleEdit:
        return editor.add(
            {key: value for key, value in typed.items() if key != "team"}, typed.get("team", DEFAULT_TEAM)
        )

    owner = Field(tr("Team"), DEFAULT_TEAM, tr("empty: for this clone only"))
    await _through_form(screen, tr("A new rule"), None, add, tr("Added."), team=owner)


async def edit_rule(screen: "RulesScreen", rule: Rule) -> None:
    title = tr("Edit {id}", id=rule.rule_id)
    await _through_form(screen, title, rule, lambda editor, typed: editor.edit(rule.rule_id, typed), tr("Saved."))


async def accept(screen: "RulesScreen", rule: Rule, *, personal: bool) -> None:
    def prepare(editor: Editor, typed: Fields) -> RuleEdit:
        return editor.accept(rule.rule_id, typed, None if personal else DEFAULT_TEAM)

    done = tr("{id} is active.", id=rule.rule_id)
    if rule.is_worded:
        await change(screen, lambda editor: prepare(editor, {}), done, seen=rule)
    else:
        await _through_form(screen, tr("Word the rule, and accept it"), rule, prepare, done)


async def merge(screen: "RulesScreen", rule: Rule, others: list[RuleStatus]) -> None:
    def options() -> list[Option[Rule]]:
        own = words(f"{rule.sentence()} {rule.tag}")
        rules = [each.rule for each in others if each.status != RETIRED and each.rule.rule_id != rule.rule_id]
        rules.sort(key=lambda other: -likeness(own, words(f"{other.sentence()} {other.tag}")))
        return [Option(other, other.sentence(reason=False), tr(STATUSES[other.status])) for other in rules]

    if not (alike := await asyncio.to_thread(options)):
        raise CockpitError(tr("There is no other rule to merge it into."))
    body = tr("The rule that you choose keeps its wording, and gains the evidence of: {rule}", rule=rule.sentence())
    if chosen := await screen.app.push_screen_wait(Choose(tr("Merge into"), alike, filters=True, body=body)):
        kept = chosen.value.rule_id
        await change(screen, lambda editor: editor.merge(kept, [rule.rule_id]), tr("Merged into {id}.", id=kept))


async def promote(screen: "RulesScreen", standing: RuleStatus) -> None:
    def review(width: int) -> list[Line]:
        return [tr("Everyone's agents will get this rule."), "", *screen.detail_of(standing, width)]

    if await screen.app.push_screen_wait(confirmation(tr("Give it to the team?"), review, translatable("promote"))):
        done = tr("Commit {folder}/ to share it with the team.", folder=".agent")
        rule = standing.rule
        await change(screen, lambda editor: editor.promote(rule.rule_id, DEFAULT_TEAM), done, seen=rule, undoable=False)


async def restore(screen: "RulesScreen", rule: Rule) -> None:
    older = screen.versions_of(rule)[-2::-1]
    options = [Option(each.rule.version, rule_text.version_text(each), each.rule.sentence()) for each in older]
    if chosen := await screen.app.push_screen_wait(Choose(tr("Go back to"), options)):
        await change(screen, lambda editor: editor.restore(rule.rule_id, chosen.value), tr("Saved."))


async def tidy(screen: "RulesScreen") -> None:
    editor = await asyncio.to_thread(Editor, screen.project)
    edit = await asyncio.to_thread(editor.tidy)
    if not edit.drafts:
        screen.tell(tr("Nothing needs tidying."))
        return
    lines = [f"- {tr(STATUSES[rule.status])}: {one_line(rule.sentence(reason=False))}" for rule, _, _ in edit.drafts]
    if await screen.app.push_screen_wait(confirmation(tr("Tidy the rules?"), lines, translatable("tidy"))):
        await change(screen, lambda _: edit, tr("Saved."))


async def undo(screen: "RulesScreen") -> None:
    last = screen.done.pop()
    await change(screen, lambda editor: editor.undo(last), tr("Undone."), undoable=False)


async def distill(screen: "RulesScreen") -> None:
    """Grouping is free. An agent's call may cost money, so it is asked for."""
    project = screen.project
    done = await screen.in_background(tr("Distilling"), lambda job: distilling.distill(project, None))
    await screen.load(view=INBOX if done.new else None)
    waiting = await asyncio.to_thread(distilling.unworded, project)
    if not waiting:
        screen.tell(tr("No new candidate: a mistake needs to be recorded twice."))
    elif agent := distilling.usual_drafter(project):
        body = [f"- {rule.sentence()} ({len(sources)}×)" for rule, sources in waiting]
        title = trn(
            "Have {agent} word this candidate?", "Have {agent} word {count} candidates?", len(body), agent=agent
        )
        if await screen.app.push_screen_wait(confirmation(title, body, translatable("one agent call"))):
            label = tr("{agent} is drafting; {key} stops it", agent=agent, key=shown("stop"))
            done = await screen.in_background(label, lambda job: distilling.distill(project, agent, job.should_stop))
            await screen.load(view=INBOX)
            if done.agent_problem:
                raise CockpitError(done.agent_problem)


async def change(
    screen: "RulesScreen",
    prepare: Callable[[Editor], RuleEdit],
    done: str,
    *,
    seen: Rule | None = None,
    undoable: bool = True,
) -> RuleEdit | None:
    """`seen` is the version that the person decided on. None if they backed out."""

    def prepared() -> tuple[Editor, RuleEdit]:
        editor = Editor(screen.project)
        if seen and editor.current(seen.rule_id) != seen:
            raise CockpitError(tr("{id} was changed meanwhile; look at it again", id=seen.rule_id))
        return editor, prepare(editor)

    editor, edit = await screen.in_background(tr("Saving"), lambda job: prepared())
    if edit.trial:
        screen.update_bars()
        lines: list[Line] = [plain(edit.rule.sentence(), "bold"), "", *edit.trial.lines()]
        answer = Key("yes", "y", translatable("enforce it"), translatable("enforce it"))
        if not await screen.app.push_screen_wait(Pager(tr("Make it a check?"), lines, [answer])):
            return None
    await screen.in_background(tr("Saving"), lambda job: editor.save(edit))
    screen.done += [edit] * undoable
    await screen.load(follow=edit.rule.rule_id)
    screen.tell(tr("{done} {key} undoes it.", done=done, key=shown("undo")) if undoable else done)
    return edit


async def _through_form(
    screen: "RulesScreen",
    title: str,
    rule: Rule | None,
    prepare: Callable[[Editor, Fields], RuleEdit],
    done: str,
    **more: Field,
) -> None:
    """What was typed stays in the form until it is saved or given up."""
    first = _fields(rule) | more
    fields, problem = first, list[Line]()
    intro = [plain(rule.summary, QUIET)] if rule and rule.status == CANDIDATE and rule.summary else []
    while typed := await screen.app.push_screen_wait(Form(title, fields, [*intro, *problem])):
        changed: Fields = {name: text for name, text in typed.items() if text != first[name].value.strip()}
        changed |= {name: _split(changed[name]) for name in _LISTS if name in changed}
        if not changed:
            return
        fields, problem = {name: field._replace(value=typed[name]) for name, field in first.items()}, []
        try:
            if await change(screen, lambda editor, changed=changed: prepare(editor, changed), done):  # type: ignore[misc]
                return
        except CockpitError as error:
            problem = [plain(f"✗ {error}", BAD)]


def _fields(rule: Rule | None) -> dict[str, Field]:
    def value(name: str) -> str:
        given = getattr(rule, name, "")
        return ", ".join(given) if name in _LISTS else given.replace("\n", " ")

    condition, action, reason = rule_text.frame(rule.failure_class if rule else "")
    return {
        "condition": Field(tr("When"), value("condition"), condition, required=True),
        "action": Field(tr("Do"), value("action"), action, required=True),
        "reason": Field(tr("Because"), value("reason"), reason),
        "scope": Field(tr("Scope"), value("scope"), tr("paths or globs; empty for everywhere")),
        "tag": Field(tr("Tag"), value("tag"), tr("feedback with it counts as a hit")),
        "symbols": Field(tr("Symbols"), value("symbols"), tr("functions or endpoints")),
        "counter_example": Field(tr("Example"), value("counter_example"), tr("the wrong code")),
        "pattern": Field(tr("Pattern"), value("pattern"), tr("a regex that no added line may match")),
    }


def _split(text: str) -> list[str]:
    return [item.strip() for item in re.split(r"[,，](?![^{}]*\})", text) if item.strip()]
