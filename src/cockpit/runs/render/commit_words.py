"""What each of a run's commits says. The implementer's words are used where it gave any, and are never trusted."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from rich.cells import cell_len

from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask
from cockpit.base.short_lists import and_more
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.gateway import Git
from cockpit.project.settings import DEFAULT_COMMIT_MESSAGE
from cockpit.runs.commit_message import TYPED, WIDTH, Message, first_thought, split_type, uncapitalized
from cockpit.runs.defect_words import names_a_defect
from cockpit.runs.model.entries import Edited
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import RunState, StoryState

CLOSES_AN_ISSUE = re.compile(
    r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[\s:*_]*(?:[\w./-]*\\?#\d|GH-\d|<?https?://\S+/issues/\d))"
)
_KIND_OF_DOCUMENT = re.compile(r"(?i)^(?:PRD\b|implementation plan\b|tasks:)\W*|[\s:—-]{1,4}implementation plan$")
_COMMIT = re.compile(r"<commit>((?:(?!<commit>).){1,4000}?)</commit>", re.DOTALL)
_TYPES = ("feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert")
_TYPE_OF_FILES = {FileKind.DOCS: "docs", FileKind.TEST: "test", FileKind.DEPENDENCIES: "build"}
# What git, CI or a forge would act on: a trailer, an order to skip the checks, and the sign of a mention.
_ACTED_ON = re.compile(
    r"(?im)^[ \t]*\w+(?:-\w+)+: .*|\[(?:(?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]"
    r"|(?<![\w`])@(?=[\w-]+(?![\w/-]))"
)
_MOST_LISTED = 12
_OWN = {
    "plan": translatable("Keep the plan and the settings that were approved for “{title}”."),
    "amend the plan of": translatable("Keep the plan and the settings of “{title}” as they were amended."),
    "regenerate files for": translatable("The final checks rewrote these files, and passed with them."),
    "tidy the records of": translatable("What cockpit wrote into the plan or the log failed one of the checks."),
    "complete": translatable("“{title}” has passed its checks and is approved, so it is marked as done."),
}


def own_message(state: RunState, verb: str) -> Message:
    """For a commit of cockpit's own files."""
    body = tr(_OWN[verb], title=_harmless(one_line(state.target.title)))
    subject = f"chore: {verb} {_in_whole_words(state)}"
    subject = subject if cell_len(subject) <= WIDTH else f"chore: {verb} the run"
    return Message(subject, (body,), _trailers(state), brief=f"{verb} the run")


def _in_whole_words(state: RunState) -> str:
    """The run's name, less a last word that was cut to fit a branch's name."""
    name, target = state.opened.name, state.target
    start, _, last = name.rpartition("-")
    words = re.findall(r"[^\W_]+", f"{target.path or ''} {target.title}".lower())
    is_cut = last not in words and any(word.startswith(last) for word in words)
    return start if start and is_cut else name


def edit_message(state: RunState, edit: Edited) -> Message:
    """For what the person discarded or edited in the review."""
    subject = f"{'chore' if edit.kind == 'edit' else 'revert'}: {_harmless(edit.subject)}"
    body = tr("Done by hand in the review of “{title}”.", title=_harmless(one_line(state.target.title)))
    return Message(subject, (body,), _trailers(state), brief=f"{edit.kind} a part in the review")


def merge_message(state: RunState, start: str) -> Message:
    body = tr("Bring in what {branch} has gained, so that the checks run on both together.", branch=start)
    return Message(f"Merge {start} into {state.branch}", (body,), brief="merge the starting branch")


def as_own_commit(merge: Message) -> Message:
    """For a hook that makes no exception for a merge."""
    return Message(f"chore: {uncapitalized(merge.subject)}", merge.paragraphs, brief=merge.brief)


def story_message(state: RunState, story: StoryState, files: Sequence[str] = ()) -> Message:
    """`files` are those that it changed."""
    said, body = _implementers_words(state, story)
    asked = _asked(state, story)
    if _keeps_its_id(state, story):
        subject, thought = state.settings.commit_subject(story.id, _harmless(story.story.title)), ""
        body = body or ((said,) if said else ())
    else:
        words = said if said and not state.settings.strict_commits else asked
        kind, words = split_type(words) if _has_known_type(words) else (f"{_type(state, story, files)}: ", words)
        thought = first_thought(words, WIDTH - len(kind))
        subject = kind + uncapitalized(thought)
        body = (words, *body) if said and words != asked and words.rstrip(".。") != thought else body
    if story.is_repair or not body:
        body = (*body, *_why(state, story, asked))
    trailers = (*_trailers(state), f"Cockpit-Story: {one_line(mask(story.id))}")
    brief = f"update {PurePosixPath(files[0]).name}" if len(files) == 1 else f"complete {one_line(story.id).lower()}"
    return Message(subject, body, trailers, story=one_line(story.id), brief=one_line(brief))


def accepted_messages(git: Git, state: RunState) -> list[tuple[StoryState, Message]]:
    return [(story, story_message(state, story, files_of(git, state, story))) for story in state.accepted]


def files_of(git: Git, state: RunState, story: StoryState) -> list[str]:
    """Without bookkeeping. None once git has pruned the attempt."""
    last, kinds = story.last, FileKinds(state.settings)
    if not (last and last.worked and git.resolve(last.tree, "tree") and git.resolve(last.base)):
        return []
    return [path for path in git.compare(last.base, last.tree) if kinds.of(path) is not FileKind.BOOKKEEPING]


def whole_message(git: Git, state: RunState) -> Message:
    """For the run as one commit. Its subject is also a pull request's title."""
    messages = accepted_messages(git, state)
    built = [(story, message) for story, message in messages if not story.is_repair]
    trailers = (*_trailers(state), *(f"Cockpit-Story: {one_line(mask(story.id))}" for story, _ in built))
    if len(built) == 1:
        only = built[0][1]
        rest = _listed(tr("With these repairs:"), (each.subject for story, each in messages if story.is_repair))
        return Message(only.subject, (*only.paragraphs, *rest), trailers, only.story, only.brief)
    plan = state.agreement.plan
    title = _KIND_OF_DOCUMENT.sub("", plan.title if plan else "") or state.target.title
    title = _harmless(one_line(title, 500))
    if built and state.settings.commit_message != DEFAULT_COMMIT_MESSAGE:
        subject = state.settings.commit_subject(f"{built[0][0].id}..{built[-1][0].id}", title)
    else:
        subject = f"{'fix' if names_a_defect(title) else 'feat'}: " if built else "docs: "
        subject += uncapitalized(first_thought(title, WIDTH - len(subject)))
    goals = _paragraphs(plan.goals if plan and plan.goals else state.target.text if not state.target.path else "")[:2]
    body = (*goals, *_listed(tr("It holds:"), (each.subject for _, each in messages), len(messages)))
    return Message(subject, body or (title,), trailers, brief="complete the plan")


def repair_title(repaired: Sequence[str], otherwise: str) -> str:
    """A repair is named for the first thing that it repairs."""
    first = next((thought for each in repaired if (thought := first_thought(one_line(mask(each), 600)))), "")
    return one_line(first, 600) or otherwise


def _trailers(state: RunState) -> tuple[str, ...]:
    return (f"Cockpit-Run: {state.id}",)


def _keeps_its_id(state: RunState, story: StoryState) -> bool:
    is_of_a_plan = bool(state.agreement.plan_path) and not story.is_repair
    return is_of_a_plan or state.settings.commit_message != DEFAULT_COMMIT_MESSAGE


def _asked(state: RunState, story: StoryState) -> str:
    """A sentence's title was cut to fit a row."""
    is_sentence = state.target.kind == "sentence" and not (story.is_repair or state.agreement.plan_path)
    return printable(mask(state.target.text)).strip() if is_sentence else _harmless(one_line(story.story.title, 600))


def _has_known_type(words: str) -> bool:
    return bool(TYPED.fullmatch(words)) and re.split(r"[(!:]", words)[0] in _TYPES


def _type(state: RunState, story: StoryState, files: Sequence[str]) -> str:
    kinds = set(map(FileKinds(state.settings).of, () if state.settings.strict_commits else files))
    if len(kinds) == 1 and (kind := kinds.pop()) in _TYPE_OF_FILES:
        return _TYPE_OF_FILES[kind]
    wordings = (story.story.title, first_thought(_asked(state, story)))  # a title may be cut before the symptom
    if story.is_repair or state.flow is Flow.FIX or any(map(names_a_defect, wordings)):
        return "fix"
    return "refactor" if story.story.refactoring else "feat"


def _implementers_words(state: RunState, story: StoryState) -> tuple[str, tuple[str, ...]]:
    """The subject and the paragraphs that it last gave."""
    calls = (call for call in state.calls if call.called.story == story.id and call.reply)
    answers = [call.reply.answer for call in calls if call.reply and call.called.role in ("implementer", "router")]
    found = [text for answer in answers for text in _COMMIT.findall(answer) if text.strip()]
    subject, _, body = (found[-1] if found else "").strip().partition("\n")
    return one_line(_harmless(subject), 600), _paragraphs(body)


def _why(state: RunState, story: StoryState, asked: str) -> tuple[str, ...]:
    criteria = [each.text for each in story.story.criteria]
    if story.is_repair:
        title = _harmless(one_line(state.target.title))
        return _listed(tr("It repairs “{title}”:", title=title), criteria) or (asked,)
    if state.agreement.plan_path:
        reason = tr("It is a part of “{title}”.", title=_harmless(one_line(state.target.title)))
    elif state.target.kind == "sentence":
        return (tr("Asked for: {text}", text=" ".join(asked.split())),)
    else:
        reason = tr("Asked for: {text}", text=f"{asked} ({one_line(mask(state.target.path or ''))})")
    prose = [each for each in _paragraphs(story.story.body) if each[0] not in "#-*|>`<"][:1]
    return (reason, *prose, *_listed(tr("It was accepted on these criteria:"), criteria))


def _listed(heading: str, items: Iterable[str], most: int = _MOST_LISTED) -> tuple[str, ...]:
    lines = [f"- {_harmless(one_line(item, 600))}" for item in items]
    more = [f"- {line}" for line in and_more(len(lines) - most)]
    return ("\n".join([heading, *lines[:most], *more]),) if lines else ()


def _paragraphs(text: str) -> tuple[str, ...]:
    blocks = re.split(r"\n\s*\n", _harmless(text).strip())
    items = ([" ".join(item.split()) for item in re.split(r"\n(?=\s*[-*] )", block)] for block in blocks)
    return tuple(filter(None, ("\n".join(each) for each in items)))


def _harmless(text: str) -> str:
    """With no secret, no control character, and nothing that acts when the commit is pushed."""
    return CLOSES_AN_ISSUE.sub("see", _ACTED_ON.sub("", mask(printable(text)))).strip()
