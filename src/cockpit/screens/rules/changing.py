"""The Rules screen's keys that change the library, and their dialogs."""

import asyncio
import re
from collections.abc import Callable, Collection
from functools import partial, partialmethod

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.rules import distilling, rule_text
from cockpit.rules.editing import DEFAULT_TEAM, Editor, RuleEdit
from cockpit.rules.rule import CANDIDATE, CONFLICT, IN_FORCE, RETIRED, STATUSES, Fields, Rule
from cockpit.rules.similarity import likeness, words
from cockpit.screens.base import MainScreen
from cockpit.screens.rules.keys import shown
from cockpit.screens.rules.panes import RulePanes
from cockpit.screens.rules.rule_filter import INBOX
from cockpit.widgets.dialogs import Choose, Field, Form, Option, Pager, confirmation
from cockpit.widgets.safe_text import BAD, QUIET, AnyText, plain

_LISTS = ("scope", "symbols")


class RuleChanges:
    def __init__(self, screen: MainScreen, panes: RulePanes) -> None:
        self._screen, self._panes = screen, panes
        self._done: list[RuleEdit] = []
        self.why_not_edit = panes.needs_rule

    def _needs(self, statuses: Collection[str], otherwise: str) -> str | None:
        if self._screen.is_busy:
            return tr("The last change is still under way.")
        chosen = self._panes.chosen
        return self._panes.needs_rule() or (None if chosen and chosen.status in statuses else otherwise)

    def why_not_accept(self) -> str | None:
        return self._needs(STATUSES.keys() - IN_FORCE, tr("It is in force already."))

    def why_not_reject(self) -> str | None:
        return self._needs([CANDIDATE], tr("It is no candidate."))

    why_not_accept_personal = why_not_reject

    def why_not_merge(self) -> str | None:
        return self._needs(STATUSES.keys() - {RETIRED}, tr("It is retired; {key} brings it back.", key=shown("accept")))

    def why_not_retire(self) -> str | None:
        is_candidate = tr("It is a candidate; {key} rejects it.", key=shown("reject"))
        return self.why_not_merge() or self._needs(STATUSES.keys() - {CANDIDATE}, is_candidate)

    def why_not_keep(self) -> str | None:
        return self._needs([CONFLICT], tr("It is in no conflict."))

    why_not_both = why_not_keep

    def why_not_promote(self) -> str | None:
        return self.why_not_retire() or (None if self._panes.rule.personal else tr("It is the team's already."))

    def why_not_restore(self) -> str | None:
        panes = self._panes
        return panes.needs_rule() or (None if panes.versions_of(panes.rule)[1:] else tr("It has only one version."))

    def why_not_undo(self) -> str | None:
        return None if self._done and not self._screen.is_busy else tr("There is nothing to undo.")

    def why_not_distill(self) -> str | None:
        return tr("The last change is still under way.") if self._screen.is_busy else None

    why_not_import = why_not_distill

    async def do_new(self) -> None:
        def add(editor: Editor, typed: Fields) -> RuleEdit:
            fields = {key: value for key, value in typed.items() if key != "team"}
            return editor.add(fields, typed.get("team", DEFAULT_TEAM))

        owner = Field(tr("Team"), DEFAULT_TEAM, tr("empty: for this clone only"))
        await self._through_form(tr("A new rule"), None, add, tr("Added."), team=owner)

    async def do_edit(self) -> None:
        rule = self._panes.rule
        title = tr("Edit {id}", id=rule.rule_id)
        await self._through_form(title, rule, lambda editor, typed: editor.edit(rule.rule_id, typed), tr("Saved."))

    async def do_accept(self, *, personal: bool = False) -> None:
        rule = self._panes.rule

        def prepare(editor: Editor, typed: Fields) -> RuleEdit:
            return editor.accept(rule.rule_id, typed, None if personal else DEFAULT_TEAM)

        done = tr("{id} is active.", id=rule.rule_id)
        if rule.is_worded:
            await self._change(lambda editor: prepare(editor, {}), done, seen=rule)
        else:
            await self._through_form(tr("Word the rule, and accept it"), rule, prepare, done)

    do_accept_personal = partialmethod(do_accept, personal=True)

    async def do_retire(self) -> None:
        rule_id = self._panes.rule.rule_id
        await self._change(lambda editor: editor.retire(rule_id), tr("{id} is retired.", id=rule_id))

    do_reject = do_retire

    async def do_keep(self, *, both: bool = False) -> None:
        rule_id = self._panes.rule.rule_id
        await self._change(lambda editor: editor.resolve(rule_id, both=both), tr("The conflict is settled."))

    do_both = partialmethod(do_keep, both=True)

    async def do_merge(self) -> None:
        assert self._panes.listed.loaded
        rule, others = self._panes.rule, list(self._panes.listed.loaded.statuses.by_id.values())

        def options() -> list[Option[Rule]]:
            own = words(f"{rule.sentence()} {rule.tag}")
            rules = [each.rule for each in others if each.status != RETIRED and each.rule.rule_id != rule.rule_id]
            rules.sort(key=lambda other: -likeness(own, words(f"{other.sentence()} {other.tag}")))
            return [Option(other, other.sentence(reason=False), tr(STATUSES[other.status])) for other in rules]

        if not (alike := await asyncio.to_thread(options)):
            raise CockpitError(tr("There is no other rule to merge it into."))
        body = tr("The rule that you choose keeps its wording, and gains the evidence of: {rule}", rule=rule.sentence())
        if chosen := await self._screen.ask(Choose(tr("Merge into"), alike, filters=True, body=body)):
            kept = chosen.value.rule_id
            await self._change(lambda editor: editor.merge(kept, [rule.rule_id]), tr("Merged into {id}.", id=kept))

    async def do_promote(self) -> None:
        entry = self._panes.chosen
        assert entry

        def review(width: int) -> list[AnyText]:
            return [tr("Everyone's agents will get this rule."), "", *self._panes.detail_of(entry, width)]

        if await self._screen.ask(confirmation(tr("Give it to the team?"), review, "promote")):
            done = tr("Commit {folder}/ to share it with the team.", folder=".agent")
            promote = partial(Editor.promote, rule_id=entry.rule.rule_id, team=DEFAULT_TEAM)
            await self._change(promote, done, seen=entry.rule, undoable=False)

    async def do_restore(self) -> None:
        rule = self._panes.rule
        older = self._panes.versions_of(rule)[-2::-1]
        options = [Option(each.rule.version, rule_text.version_text(each), each.rule.sentence()) for each in older]
        if chosen := await self._screen.ask(Choose(tr("Go back to"), options)):
            await self._change(lambda editor: editor.restore(rule.rule_id, chosen.value), tr("Saved."))

    async def do_tidy(self) -> None:
        editor = await asyncio.to_thread(Editor, self._screen.project)
        edit = await asyncio.to_thread(editor.tidy)
        if not edit.drafts:
            self._screen.tell(tr("Nothing needs tidying."))
            return
        lines = [
            f"- {tr(STATUSES[rule.status])}: {one_line(rule.sentence(reason=False))}" for rule, _, _ in edit.drafts
        ]
        if await self._screen.ask(confirmation(tr("Tidy the rules?"), lines, "tidy")):
            await self._change(lambda _: edit, tr("Saved."))

    async def do_undo(self) -> None:
        last = self._done.pop()
        await self._change(lambda editor: editor.undo(last), tr("Undone."), undoable=False)

    async def do_distill(self) -> None:
        """Grouping is free. An agent's call may cost money, so the person is asked first."""
        project = self._screen.project
        done = await self._screen.in_background(tr("Distilling"), lambda job: distilling.distill(project, None))
        await self._panes.load(view=INBOX if done.new else None)
        waiting = await asyncio.to_thread(distilling.unworded, project)
        if not waiting:
            self._screen.tell(tr("No new candidate: a mistake needs to be recorded twice."))
        elif agent := distilling.usual_drafter(project):
            body = [f"- {rule.sentence()} ({len(sources)}×)" for rule, sources in waiting]
            title = trn(
                "Have {agent} word this candidate?", "Have {agent} word {count} candidates?", len(body), agent=agent
            )
            if await self._screen.ask(confirmation(title, body, "one agent call")):
                label = tr("{agent} is drafting; {key} stops it", agent=agent, key=shown("stop"))
                done = await self._screen.in_background(
                    label, lambda job: distilling.distill(project, agent, job.should_stop)
                )
                await self._panes.load(view=INBOX)
                if done.agent_problem:
                    raise CockpitError(done.agent_problem)

    async def do_import(self) -> None:
        from cockpit.rules import importing  # here, since the screen's first frame needs no Markdown parser

        project = self._screen.project
        preview = await self._screen.in_background(tr("reading"), lambda job: importing.prepare(project))
        self._screen.update_bars()
        lines = [plain(line, {"  ○": "", "  -": QUIET}.get(line[:3], "bold")) for line in preview.lines()]
        if not lines:
            self._screen.tell(preview.nothing_text())
        elif not preview.found:
            await self._screen.ask(Pager(preview.nothing_text(), lines))
        elif await self._screen.ask(confirmation(preview.question(), lines, "import")):
            await self._screen.in_background(tr("Saving"), lambda job: importing.save(project, preview))
            await self._panes.load(view=INBOX)
            self._screen.tell(tr("Imported. {key} accepts a candidate.", key=shown("accept")))

    async def _change(
        self, prepare: Callable[[Editor], RuleEdit], done: str, *, seen: Rule | None = None, undoable: bool = True
    ) -> RuleEdit | None:
        """`seen` is the version that the person decided on. None if they backed out."""

        def prepared() -> tuple[Editor, RuleEdit]:
            editor = Editor(self._screen.project)
            if seen and editor.current(seen.rule_id) != seen:
                raise CockpitError(tr("{id} was changed meanwhile; look at it again", id=seen.rule_id))
            return editor, prepare(editor)

        editor, edit = await self._screen.in_background(tr("Saving"), lambda job: prepared())
        if edit.trial:
            self._screen.update_bars()
            lines: list[AnyText] = [plain(edit.rule.sentence(), "bold"), "", *edit.trial.lines()]
            if not await self._screen.ask(confirmation(tr("Make it a check?"), lines, "enforce it")):
                return None
        await self._screen.in_background(tr("Saving"), lambda job: editor.save(edit))
        if undoable:
            self._done.append(edit)
        await self._panes.load(follow=edit.rule.rule_id)
        self._screen.tell(tr("{done} {key} undoes it.", done=done, key=shown("undo")) if undoable else done)
        return edit

    async def _through_form(
        self, title: str, rule: Rule | None, prepare: Callable[[Editor, Fields], RuleEdit], done: str, **more: Field
    ) -> None:
        """What was typed stays in the form until it is saved or given up."""
        first = _fields(rule) | more
        fields, problem = first, list[AnyText]()
        intro = [plain(rule.summary, QUIET)] if rule and rule.status == CANDIDATE and rule.summary else []
        while typed := await self._screen.ask(Form(title, fields, [*intro, *problem])):
            changed: Fields = {name: text for name, text in typed.items() if text != first[name].value.strip()}
            changed |= {name: _split(changed[name]) for name in _LISTS if name in changed}
            if not changed:
                return
            fields, problem = {name: field._replace(value=typed[name]) for name, field in first.items()}, []
            try:
                if await self._change(lambda editor, changed=changed: prepare(editor, changed), done):  # type: ignore[misc]
                    return
            except CockpitError as error:
                problem = [plain(f"✗ {error}", BAD)]


def _fields(rule: Rule | None) -> dict[str, Field]:
    def value(name: str) -> str:
        given = getattr(rule, name, "")
        return ", ".join(given) if name in _LISTS else given.replace("\n", " ")

    condition, action, reason = rule_text.frame(rule.failure_class if rule else "")
    is_unconditional = bool(rule and rule.is_worded and not rule.condition)
    return {
        "condition": Field(tr("When"), value("condition"), condition, required=not is_unconditional),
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
