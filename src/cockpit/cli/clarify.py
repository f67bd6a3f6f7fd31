"""`cockpit clarify`: from a vague wish to a task."""

import re
import string
import sys
import unicodedata
from dataclasses import asdict

import click

from cockpit.base.errors import CockpitError, Exit
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.clarifier.clarifier import Clarifier
from cockpit.clarifier.talk import Talk
from cockpit.cli.output import json_option, show, show_json, show_result, tell
from cockpit.project.paths import Project
from cockpit.runs.model.questions import Choice
from cockpit.runs.targets import find_target
from cockpit.tasks.store import TaskStore
from cockpit.tasks.task import Task


@click.command()
@click.argument("words", metavar="[IDEA|TASK|TALK]", nargs=-1)
@click.option("--parent", metavar="TASK", help="Make the new task this one's last child.")
@click.option("--answer", metavar="TEXT", help="Answer the questions (`1A, 2B`, or words), or say what a draft lacks.")
@click.option("--agree", is_flag=True, help="Write the draft that an earlier call showed.")
@click.option("--discard", is_flag=True, help="End the talk, and write nothing.")
@click.option("--list", "lists", is_flag=True, help="List the open talks.")
@json_option
def clarify(
    words: tuple[str, ...],
    parent: str | None,
    answer: str | None,
    agree: bool,
    discard: bool,
    lists: bool,
    as_json: bool,
) -> Exit:
    """Turn an idea into a task, or sharpen a task. An agent gathers facts and asks; you agree before it is written.

    Without a terminal it exits 3 with the questions or the draft, and a later call goes on.

    \b
    cockpit clarify "customers want coupons"
    cockpit clarify 03                          an existing task
    cockpit clarify                             resume the open talk
    cockpit clarify --answer "1A, 2B, and no stacking"
    cockpit clarify --agree
    """
    moves = sum([answer is not None, agree, discard, lists])
    if moves + (parent is not None) > 1:
        raise click.UsageError(tr("give only one of --parent, --answer, --agree, --discard and --list"))
    clarifier = Clarifier(Project.find())
    if lists:
        return _list(clarifier, as_json)
    talk = _talk(clarifier, " ".join(words), parent, may_open=not moves)
    if agree:
        return _written(talk, clarifier.agree(talk), as_json)
    if discard:
        tell(tr("the talk has ended; its record is {file}", file=clarifier.discard(talk)))
        if as_json:
            show_json(_record(talk) | {"state": "discarded"})
        return Exit.OK
    talk = talk if answer is None else clarifier.reply(talk, answer)
    if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return _report(clarifier, _advance(clarifier, talk), as_json)
    try:
        return _converse(clarifier, talk)
    except (click.Abort, KeyboardInterrupt):
        tell("\n" + tr("the talk is kept; `cockpit clarify {talk}` goes on", talk=talk.id))
        raise


def _talk(clarifier: Clarifier, words: str, parent: str | None, *, may_open: bool) -> Talk:
    if not words.strip() and parent is None:
        return _only_talk(clarifier)
    if parent is None and (talk := clarifier.find(words)):
        return talk
    board = TaskStore(clarifier.project).read()
    task = board.find(words)
    if not task and words.strip() and find_target(clarifier.project, words).kind != "sentence":
        task = board.get(words)
    if not may_open or re.fullmatch("talk-[0-9a-f]{6}", words):
        if task and (talk := clarifier.find(task)):
            return talk
        raise CockpitError(tr("no talk is open about `{subject}`; `cockpit clarify --list` shows them", subject=words))
    if task and parent is not None:
        raise CockpitError(tr("--parent is for a new task; `cockpit todo indent` moves an existing one"))
    return clarifier.about_task(task) if task else clarifier.about_idea(words, board.get(parent) if parent else None)


def _only_talk(clarifier: Clarifier) -> Talk:
    talks, problems = clarifier.talks.all()
    if problems:
        raise problems[0]
    if len(talks) > 1:
        raise CockpitError("\n".join([tr("several talks are open; name one:"), *map(_row, talks)]))
    if not talks:
        raise CockpitError(tr("say what to clarify: an idea or a task"))
    return talks[0]


def _list(clarifier: Clarifier, as_json: bool) -> Exit:
    talks, problems = clarifier.talks.all()
    for problem in problems:
        tell(str(problem))
    if as_json:
        show_json({"talks": [_record(talk) for talk in talks]})
    elif talks:
        show("\n".join(map(_row, talks)))
    else:
        tell(tr("no talk is open"))
    return Exit.OK


def _advance(clarifier: Clarifier, talk: Talk) -> Talk:
    if talk.stage == "agent":
        tell(tr("The clarifier is gathering facts in a copy of the project."))
    # Its final message is the answer, which is shown in a better form.
    return clarifier.advance(talk, on_event=lambda event: None if event.kind == "say" else tell(one_line(event.line)))


def _converse(clarifier: Clarifier, talk: Talk) -> Exit:
    while True:
        talk = _advance(clarifier, talk)
        _show_facts(talk)
        if talk.stage == "questions":
            while talk.questions:
                show(_question(talk.last.passed + 1, talk.questions[0]))
                talk = clarifier.reply_to_next(talk, _pick(talk.questions[0]))
            continue
        _show_proposal(clarifier, talk)
        words = _read(tr("`y` writes it. Or say what to change"))
        if _plain(words) in ("y", "yes", "是", "同意"):
            return _written(talk, clarifier.agree(talk), False)
        if _plain(words) in ("n", "no", "否", "不"):
            words = _read(tr("What should change?"), suffix=" ")
        talk = clarifier.reply(talk, words)


def _pick(question: Choice) -> str:
    words = _read(tr("A letter, your own words, or `-` to pass") if question.options else tr("Answer, or `-` to pass"))
    options = {"-": "", **dict(zip(string.ascii_lowercase, question.options, strict=False))}
    return options.get(_plain(words), words)


def _read(question: str, suffix: str = ": ") -> str:
    import readline  # noqa: F401 - without it, backspace cuts a Chinese character in two

    while not (words := str(click.prompt(question, prompt_suffix=suffix)).strip()):
        pass
    return words


def _plain(words: str) -> str:
    return unicodedata.normalize("NFKC", words).casefold().rstrip(".。")


def _report(clarifier: Clarifier, talk: Talk, as_json: bool) -> Exit:
    if as_json:
        show_json(_record(talk) | (asdict(clarifier.proposal(talk)) if talk.stage == "draft" else {}))
    else:
        _show_facts(talk)
        for number, question in enumerate(talk.questions, 1):
            show(_question(number, question))
        if talk.stage == "draft":
            _show_proposal(clarifier, talk)
    tell("\n" + tr('nothing is written yet; go on with `cockpit clarify {talk} --answer "…"`', talk=talk.id))
    if talk.stage == "draft":
        tell(tr("or write it with `cockpit clarify {talk} --agree`", talk=talk.id))
    return Exit.WAITING


def _written(talk: Talk, task: Task, as_json: bool) -> Exit:
    show_result(_record(talk) | {"state": "written", "path": task.file, "number": task.number}, task.file, as_json)
    tell(tr("written; `cockpit todo undo` takes it back"))
    return Exit.OK


def _show_facts(talk: Talk) -> None:
    if talk.last.facts:
        show(f"\n{tr('What the agent says it found')}\n{talk.last.facts}")


def _show_proposal(clarifier: Clarifier, talk: Talk) -> None:
    proposal = clarifier.proposal(talk)
    show(f"\n{proposal.summary}\n\n{proposal.heading}\n\n{proposal.diff or proposal.text}")


def _question(number: int, question: Choice) -> str:
    options = zip(string.ascii_uppercase, question.options, strict=False)
    return "\n".join([f"\n{number}. {question.text}", *(f"   {letter}. {option}" for letter, option in options)])


def _row(talk: Talk) -> str:
    return f"{talk.id}  {talk.title}  ({talk.stage_text})"


def _record(talk: Talk) -> dict[str, object]:
    costs = [each.cost_usd for each in talk.rounds if each.cost_usd is not None]
    return {
        "talk": talk.id,
        "title": talk.title,
        "state": talk.stage,
        "path": talk.task and talk.task.file,
        "facts": "\n".join(each.facts for each in talk.rounds if each.facts),
        "questions": [{"text": each.text, "options": each.options} for each in talk.questions],
        "cost_usd": sum(costs) if costs else None,
    }
