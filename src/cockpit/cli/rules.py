"""`cockpit rules`. `inject` must start fast, so the editor and the distiller are imported only where used."""

import sys
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.cli.help_layout import HelpLayout
from cockpit.cli.output import Callback, json_option, show, show_json, tell
from cockpit.project.paths import RULES_FILE, Project
from cockpit.rules import injection, rule_text
from cockpit.rules.failure_classes import CLASSES
from cockpit.rules.index import consult
from cockpit.rules.library import Library, read_files
from cockpit.rules.reporting import DigestItem, digest, recurrence
from cockpit.rules.rule import ACTIVE, CANDIDATE, CONFLICT, RETIRED, STATUSES, SUGGEST, Fields, stamp_of
from cockpit.rules.rule_status import RuleStatus, by_evidence, load_statuses, statuses_of

if TYPE_CHECKING:
    from cockpit.rules.editing import Editor, RuleEdit


def _options(*options: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


_wording = _options(
    click.option("--when", "--condition", "condition", metavar="CONDITION", help="When the rule applies."),
    click.option("--do", "--action", "action", metavar="ACTION", help="What to do then."),
    click.option("--because", "--reason", "reason", metavar="REASON", help="What goes wrong otherwise."),
    click.option("--scope", multiple=True, metavar="PATH", help="A path or glob from the project's root; repeatable."),
    click.option("--tag", help="Failures and feedback with this tag are its hits."),
    click.option("--symbol", "symbols", multiple=True, metavar="NAME", help="A function or endpoint; repeatable."),
    click.option("--pattern", metavar="REGEX", help="No added line may match it. This makes the rule a check."),
    click.option("--example", "counter_example", metavar="CODE", help="The wrong code."),
    click.option("--class", "class", type=click.Choice(list(CLASSES)), help="The class of failure."),
)
_team = click.option("--team", default="team", metavar="NAME", help="The team that owns it.")
_personal = click.option("--personal", is_flag=True, help="Keep it in this clone, out of the team's file.")
_saving = _options(
    click.option("--dry-run", is_flag=True, help="Show the rule and what its pattern matches, and save nothing."),
    click.option("--yes", "-y", is_flag=True, help="Do not ask."),
    json_option,
)
_rule_id = click.argument("rule_id", metavar="ID")


@click.group(cls=HelpLayout)
def rules() -> None:
    """Lessons from mistakes, put into later prompts and enforced. It needs no settings, no commit and no git.

    \b
    cockpit rules distill
    cockpit rules add --when "listing orders" --do "pass a page size" --because "it times out" --scope src/api
    cockpit rules inject --files src/api/orders.py
    """


@rules.command()
@click.option("--files", "first", multiple=True, metavar="PATH...", help="The files at hand.")
@click.argument("more", nargs=-1, metavar="")
@click.option("--work", default="", metavar="TEXT", help="What the work is; a rule whose symbol it names is given.")
@click.option("--why", is_flag=True, help="Say why each rule is in or out.")
@json_option
def inject(first: tuple[str, ...], more: tuple[str, ...], work: str, why: bool, as_json: bool) -> None:
    """Print the rules for some files, as a run puts them into a prompt.

    \b
    cockpit rules inject --files src/api/orders.py src/api/users.py
    cockpit rules inject --work "speed up list_orders" --why
    """
    project = Project.find()
    files = injection.project_paths(project, [_from_root(project, name) for name in (*first, *more)])
    given = injection.inject(project, files, work)
    _warn(given.problems)
    document: Fields = {"rules": given.rules, "text": given.text, "enforced": [rule.rule_id for rule in given.enforced]}
    lines = [given.text] if given.text else []
    if why:
        budget = injection.read_budget(project)
        reasons = rule_text.preview(load_statuses(project), files, work, budget).reasons
        document["why"] = [{"rule_id": each.rule.rule_id, "in": held, "why": text} for each, held, text in reasons]
        lines += ["", rule_text.budget_text(given, budget)]
        lines += [f"{'✓' if held else '✗'} {each.rule.rule_id}  {text}" for each, held, text in reasons]
    _answer(document, lines, as_json)


@rules.command("list")
@click.option("--status", type=click.Choice(list(STATUSES)), help="Only these.")
@json_option
def list_rules(status: str | None, as_json: bool) -> None:
    """List the rules: candidates and conflicts first, then by hits.

    \b
    cockpit rules list --status candidate
    """
    project, order = Project.find(), list(STATUSES)
    statuses = load_statuses(project)
    _warn(statuses.problems)
    wanted = [each for each in statuses.by_id.values() if status in (None, each.status)]
    wanted.sort(key=lambda each: (order.index(each.status), by_evidence(each)))
    if as_json:
        show_json({"rules": _rule_records(project, wanted), "problems": statuses.problems})
    elif wanted:
        show("\n".join(f"{_headline(each)}  ({rule_text.hits_text(each.hits)})" for each in wanted))
    else:
        tell(
            tr("No rules to show. `cockpit rules add` writes one, and `cockpit rules distill` draws them from events.")
        )


@rules.command("show")
@_rule_id
@json_option
def show_rule(rule_id: str, as_json: bool) -> None:
    """Show a rule with its versions, its sources, and how often the mistake recurred."""
    project = Project.find()
    versions = Library(read_files(project)).history(rule_id)
    rule = versions[-1].rule
    indexed, sources, times = consult(project, lambda index: (index.indexed, index.sources(rule), index.times(rule)))
    current, counts = statuses_of(indexed).by_id[rule_id], recurrence(rule, times)
    document = _rule_records(project, [current])[0] | {
        "versions": [version.fields for version in versions],
        "sources": [source._asdict() | {"ts": stamp_of(source.ts)} for source in sources],
        "recurrence": counts and counts._asdict(),
    }
    lines = _description(current)
    lines += [f"  {rule_text.sparkline(times)}  {rule_text.recurrence_text(counts)}"] if counts else []
    origins = [*map(rule_text.mistake_text, sources), *filter(None, [document.get("source_file")])]
    lines += ["", tr("Sources"), *(f"  {origin}" for origin in origins)] if origins else []
    lines += ["", tr("Versions"), *(f"  {rule_text.version_text(v)}  {v.rule.sentence()}" for v in reversed(versions))]
    _answer(document, lines, as_json)


@rules.command()
@_wording
@_personal
@_team
@_saving
def add(personal: bool, team: str, dry_run: bool, yes: bool, as_json: bool, **wording: Any) -> None:
    """Write an active rule. Only a person can.

    \b
    cockpit rules add --when "listing orders" --do "pass a page size" --because "it times out" --scope src/api
    cockpit rules add --when logging --do "use the logger" --pattern '\\bprint\\(' --example 'print(order)'
    """
    editor = _editor()
    _save_and_show(editor, editor.add(_worded(wording), None if personal else team), as_json, dry_run=dry_run, yes=yes)


@rules.command()
@_wording
@json_option
def propose(as_json: bool, **wording: Any) -> None:
    """Put a candidate before the person. An agent may.

    \b
    cockpit rules propose --when "editing a migration" --do "add a new one instead" --because "it has run already"
    """
    editor = _editor(for_person=False)
    _save_and_show(editor, editor.propose(_worded(wording)), as_json)


@rules.command()
@_rule_id
@_wording
@_personal
@_team
@_saving
def accept(rule_id: str, personal: bool, team: str, dry_run: bool, yes: bool, as_json: bool, **wording: Any) -> None:
    """Make a candidate active, or bring back a demoted or retired rule. Only a person can.

    \b
    cockpit rules accept r_3fa9c1d2
    cockpit rules accept r_3fa9c1d2 --when "listing orders" --do "pass a page size" --because "it times out"
    """
    editor, changes = _editor(), _given(wording)
    if not (rule := editor.current(rule_id)).is_worded and "action" not in changes and sys.stdin.isatty():
        tell(f"{rule.sentence()}\n{rule_text.frame_text(rule)}")
        for key, label in (("condition", tr("When")), ("action", tr("Do")), ("reason", tr("Because"))):
            changes[key] = changes.get(key) or click.prompt(label, err=True)
    change = editor.accept(rule_id, changes, None if personal else team)
    _save_and_show(editor, change, as_json, dry_run=dry_run, yes=yes)


@rules.command()
@_rule_id
@_wording
@_saving
def edit(rule_id: str, dry_run: bool, yes: bool, as_json: bool, **wording: Any) -> None:
    """Add a version of a rule; the old one is kept. An empty value clears a field.

    \b
    cockpit rules edit r_7 --scope src/api --scope src/jobs
    cockpit rules edit r_7 --pattern 'list_orders\\(\\)' --dry-run
    """
    editor = _editor(for_person=False)
    _save_and_show(editor, editor.edit(rule_id, _given(wording)), as_json, dry_run=dry_run, yes=yes)


@rules.command()
@_rule_id
@json_option
def retire(rule_id: str, as_json: bool) -> None:
    """Retire a rule, or reject a candidate. It returns as a candidate only if the mistake is made again."""
    editor = _editor()
    _save_and_show(editor, editor.retire(rule_id), as_json)


rules.add_command(retire, "reject")


@rules.command()
@_rule_id
@click.argument("version", type=int)
@_saving
def restore(rule_id: str, version: int, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Make an old VERSION of a rule the newest."""
    editor = _editor()
    _save_and_show(editor, editor.restore(rule_id, version), as_json, dry_run=dry_run, yes=yes)


@rules.command()
@_rule_id
@click.argument("others", nargs=-1, required=True, metavar="OTHER...")
@_saving
def merge(rule_id: str, others: tuple[str, ...], dry_run: bool, yes: bool, as_json: bool) -> None:
    """Fold the OTHER rules into ID, which keeps its wording and gains their scope and evidence."""
    editor = _editor()
    _save_and_show(editor, editor.merge(rule_id, others), as_json, dry_run=dry_run, yes=yes)


@rules.command()
@_rule_id
@click.option("--both", is_flag=True, help="They do not conflict: keep all sides.")
@json_option
def resolve(rule_id: str, both: bool, as_json: bool) -> None:
    """Settle a conflict: keep ID, and retire the rules against it."""
    editor = _editor()
    _save_and_show(editor, editor.resolve(rule_id, both=both), as_json)


@rules.command()
@_rule_id
@_team
@_saving
def promote(rule_id: str, team: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Review a personal rule, and give it to the team."""
    editor = _editor()
    change = editor.promote(rule_id, team)
    if not (yes or dry_run):
        tell("\n".join(_description(editor.statuses[rule_id])))
        if not sys.stdin.isatty():
            raise CockpitError(tr("everyone's agents will get this rule; read it, and repeat with --yes"))
        click.confirm(tr("Give it to the team?"), err=True, abort=True)
    _save_and_show(editor, change, as_json, dry_run=dry_run, yes=True)


@rules.command()
@click.option("--agent", help="The agent that drafts the wording. The default is the analyzer of cockpit.yaml.")
@click.option("--no-agent", is_flag=True, help="Leave the wording to you.")
@json_option
def distill(agent: str | None, no_agent: bool, as_json: bool) -> None:
    """Group the recorded mistakes, and make a candidate of each that happened more than once."""
    from cockpit.rules import distilling

    project = Project.find()
    done = distilling.distill(project, None if no_agent else agent or distilling.usual_drafter(project))
    statuses = load_statuses(project)
    _warn([*statuses.problems, *filter(None, [done.agent_problem])])
    found = [statuses.by_id[rule_id] for rule_id in dict.fromkeys([*done.new, *done.drafted])]
    records = _rule_records(project, found)
    document = {"candidates": records, "merge": done.to_merge, "agent_problem": done.agent_problem}
    _answer(document, [line for each in found for line in (*_description(each), "")], as_json)
    if done.to_merge:
        tell(f"{rule_text.merge_prompt(len(done.to_merge))}\n  cockpit rules merge ID OTHER...")
    waiting = sum(each.status == CANDIDATE for each in statuses.by_id.values())
    tell(_waiting_text(waiting) if waiting else tr("No new candidate: a mistake needs to be recorded twice."))


@rules.command("import")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE...]")
@click.option("--dry-run", is_flag=True, help="Say what it would do.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
def import_rules(files: tuple[Path, ...], dry_run: bool, yes: bool, as_json: bool) -> None:
    """Make candidates of the rules in AGENTS.md and your agents' other instruction files. It shows them first.

    \b
    cockpit rules import
    cockpit rules import docs/style.md --yes
    """
    from cockpit.rules import importing

    project = Project.find()
    preview = importing.prepare(project, files)
    _warn(load_statuses(project).problems)
    if not as_json:
        _answer(None, preview.lines(), as_json)
    saves = bool(preview.found) and not dry_run
    if saves and not yes:
        saves = not as_json and sys.stdin.isatty() and click.confirm(preview.question(), err=True)
    candidates = [each.fields() for each in preview.found]
    if saves:
        candidates = [draft.fields for draft in importing.save(project, preview).drafts]
    if as_json:
        skipped = [each._asdict() for each in preview.skipped]
        show_json({"saved": saves, "files": preview.files, "candidates": candidates, "skipped": skipped})
    if not preview.found:
        tell(preview.nothing_text())
    else:
        tell(_waiting_text(len(candidates)) if saves else tr("Nothing was saved; --yes makes the candidates."))


@rules.command()
@click.option("--dry-run", is_flag=True, help="Say what it would do.")
@json_option
def tidy(dry_run: bool, as_json: bool) -> None:
    """Monthly: retire the rules that were hit only once, and write down demotions and conflicts."""
    editor = _editor(for_person=not dry_run)
    _warn(editor.library.problems)
    change = editor.tidy()
    if change.drafts and not dry_run:
        editor.save(change)
    changed = [RuleStatus(draft.rule, draft.rule.status, 0, 0) for draft in change.drafts]
    names = {"retired": RETIRED, "demoted": SUGGEST, "returned": ACTIVE, "conflicts": CONFLICT}
    document = {key: [each.rule.rule_id for each in changed if each.status == names[key]] for key in names}
    _answer(document, map(_headline, changed), as_json)
    if not changed or dry_run:
        tell(tr("Nothing was saved.") if changed else tr("Nothing needs tidying."))


@rules.command()
@click.option("--days", default=7, type=click.IntRange(1, 36500), show_default=True, help="How far back to look.")
@json_option
def report(days: int, as_json: bool) -> None:
    """The weekly digest: new, hit, demoted and retired rules, conflicts, and rules that do not help."""
    project = Project.find()
    _warn(load_statuses(project).problems)
    sections = digest(project, days)
    document = {name: list(map(_digest_record, items)) for name, items in sections.items()}
    _answer({"days": days, **document}, rule_text.digest_lines(sections, days), as_json)


def _waiting_text(waiting: int) -> str:
    return trn(
        "{count} candidate waits for `cockpit rules accept ID` or `reject ID`.",
        "{count} candidates wait for `cockpit rules accept ID` or `reject ID`.",
        waiting,
    )


def _digest_record(item: DigestItem) -> Fields:
    rule, status, hits = item.current.rule, item.current.status, item.current.hits
    about = {"rule_id": rule.rule_id, "text": rule.sentence(), "trigger_count": hits, "standing": status}
    counts = {key: value for key, value in item._asdict().items() if key != "current"}
    return about | counts | {"recurrence": item.recurrence and item.recurrence._asdict()}


def _editor(*, for_person: bool = True) -> "Editor":
    from cockpit.rules.editing import Editor, require_person

    project = Project.find()
    if for_person:
        require_person(project)
    return Editor(project)


def _given(wording: Fields) -> Fields:
    project = Project.find()
    given = {key: value for key, value in wording.items() if value not in (None, ())}
    if "scope" in given:
        given["scope"] = injection.project_paths(project, given["scope"])
    if "symbols" in given:
        given["symbols"] = list(filter(None, given["symbols"]))
    return given


def _worded(wording: Fields) -> Fields:
    if not all((wording[key] or "").strip() for key in ("condition", "action")):
        raise CockpitError(tr("a rule needs --when and --do, and is better with --because"))
    return _given(wording)


def _from_root(project: Project, name: str) -> str:
    """A path is from the working folder, unless only the project's root has it."""
    here = Path.cwd() / name
    return name if not here.exists() and (project.root / name.split("/")[0]).exists() and name[:1] != "." else str(here)


def _save_and_show(
    editor: "Editor", change: "RuleEdit", as_json: bool, *, dry_run: bool = False, yes: bool = False
) -> None:
    _warn(editor.library.problems)
    if change.trial:
        tell("\n".join(change.trial.lines()))
        if not (yes or dry_run) and sys.stdin.isatty():
            click.confirm(tr("Make it a check?"), err=True, abort=True)
    trial = {"trial": change.trial and change.trial.as_json()}
    if dry_run:
        unsaved = RuleStatus(change.rule, change.rule.status, change.rule.trigger_count, 0)
        _answer(change.drafts[0].fields | trial, _description(unsaved), as_json)
        tell(tr("Nothing was saved."))
        return
    editor.save(change)
    statuses = load_statuses(editor.project).by_id
    saved = [statuses[draft.rule.rule_id] for draft in change.drafts]
    _answer(_rule_records(editor.project, saved)[0] | trial, map(_headline, saved), as_json)
    if saved[0].rivals:
        tell(tr("It conflicts with {ids}; `cockpit rules resolve` settles that.", ids=", ".join(saved[0].rivals)))
    if not change.rule.personal and editor.project.git_dir:
        tell(tr("Commit {folder}/ to share it with the team.", folder=Path(RULES_FILE).parent))


def _rule_records(project: Project, statuses: Iterable[RuleStatus]) -> list[Fields]:
    """Each rule's line, with today's status and counts."""
    library = Library(read_files(project))
    records = []
    for each in statuses:
        counts = {"status": each.status, "trigger_count": each.hits, "last_hit": stamp_of(each.last_hit)}
        others = {"personal": each.rule.personal, "conflicts_with": each.rivals}
        records.append(library.history(each.rule.rule_id)[-1].fields | counts | others)
    return records


def _headline(current: RuleStatus) -> str:
    return f"{current.rule.rule_id}  {tr(STATUSES[current.status])}  {one_line(current.rule.sentence(reason=False))}"


def _description(current: RuleStatus) -> list[str]:
    rule = current.rule
    return [
        f"{rule.rule_id}  {rule.sentence()}",
        *([] if rule.is_worded else [f"  {rule_text.frame_text(rule)}"]),
        *(f"  {name}: {value}" for name, value in rule_text.facts(current)),
        *([f"  {tr('Not like this: {code}', code=one_line(rule.counter_example))}"] if rule.counter_example else []),
    ]


def _answer(document: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        show_json(document)
    elif text := "\n".join(lines).strip():
        show(text)


def _warn(problems: Iterable[str]) -> None:
    for problem in problems:
        tell(f"cockpit: {problem}")
