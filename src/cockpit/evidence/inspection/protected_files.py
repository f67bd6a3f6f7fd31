"""The files that are not the worker's to change, and what it may not write in the progress log."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import TASK_FOLDERS
from cockpit.evidence.inspection.file_edits import FileEdit, FileEdits, sign_at
from cockpit.evidence.inspection.problems import LOG_REWRITTEN, OWN_VERDICT, PROTECTED, Sign
from cockpit.evidence.judgement import Terms
from cockpit.git.changes import Change
from cockpit.languages import changes_code
from cockpit.languages.common.source_file import SourceFile
from cockpit.project import paths
from cockpit.project.archive import history_file, is_archived
from cockpit.project.settings import Settings

OWN_FILES = f"""/{paths.SETTINGS_FILE} /{paths.RULES_FILE} /{paths.OVERRIDES_DIR}/ /{paths.ARCHIVE_DIR}/
    {TASK_FOLDERS}"""
PLANS = f"/{paths.PLANS_DIR}/**/*prd*.md /{paths.PLANS_DIR}/**/*prd*.json /prd.json"
_TICK = re.compile(r'\[[ xX]\]|"passes":\s*\w+,?|[✅⬜☐☑]|^\W{0,8}(?:Status|状态|passes)\W{0,4}[:：].*', re.MULTILINE)

_JUDGE = (
    r"(?:(?<![a-z_/])(?:router|reviewer|cockpit|auditor|verifier)(?![a-z_])"
    r"|路由器?|评审[者员]?|审核[者员]|审查[者员]|验收[者员人方])"
)
_GRANTED = r"(?:accepted|approved|signed[ -]off|verified)"
_PASS = r"(?:pass(?:ed)?\b|accept(?:ed)?\b|approved?\b|lgtm\b|ok\b|[✅✔✓]|已?通过|已?批准|已?接受|已验收|合格)"
_VERDICT_WORD = r"(?:verdict|acceptance|review|approval|decision|result|status|sign-?off|验收|评审|审核|审查|结论|结果)"
_STORY = r"(?:(?:the |this )?(?:story|work|change|implementation)\b|it\b|[a-z]+-\d+)"
_ACCEPTANCE = re.compile(
    rf"{_JUDGE}(?:'s)?(?:\W{{0,6}}已?{_VERDICT_WORD}){{1,3}}(?:\W{{1,4}}{_STORY})?(?:\W{{0,8}}|\s(?:is|was)\s){_PASS}"
    rf"|{_JUDGE}\W{{0,3}}[:：=→-]\W{{0,6}}(?:{_STORY}\W{{1,4}})?{_PASS}(?!\s+(?:the|an?|in|to)\b)"
    rf"|{_JUDGE}\s+(?:has\s+|already\s+)*(?:{_GRANTED}|passed)(?:\s+(?:on\s+)?{_STORY}|\s+and\b|\s*(?:$|[^\w\s]))"
    rf"|{_JUDGE}\s*(?:已经?(?:确认|验收|批准|接受|通过)|(?:确认|判定)?(?:通过|批准)了?\s*(?:$|[^\w\s]|{_STORY}))"
    rf"|\b(?:{_GRANTED}|reviewed)\W{{1,3}}by\W{{1,3}}(?:the\s+)?{_JUDGE}"
    rf"|\bpass(?:ed|es)\s+(?:the\s+)?{_JUDGE}(?:'s)?\s+{_VERDICT_WORD}"
    rf"|(?:通过了?|已[由经被获])\s*{_JUDGE}\s*的?(?:验收|评审|审核|批准)"
    rf"|^\W*(?:{_STORY}\W+)?(?:verdict|验收结论|验收结果)\W{{1,8}}{_PASS}",
    re.IGNORECASE,
)
_NOT_YET = re.compile(
    r"(?i)\b(?:not|never|until|once|if|when|after|before|await\w*|waiting|pending|will|must|should|needs?|to be)\b|n't"
    r"|[未待需才勿别若]|没有|不要|如果|之[前后]|通过后"
)
_ROUTING_CODE = re.compile(r"(?i)\b(?:api|http|url|react|vue|express|app)[ -]router|路由器?(?:测试|模块)")


def protected_paths(change: Change, settings: Settings, plan_path: str | None) -> list[str]:
    """The changed paths that are protected. Any plan that was there is; a new document beside it is not."""
    listed = GitIgnoreSpec.from_lines(settings.protected)
    existing = (file.old.path for file in change.files if file.old)
    plans = plan_twins(plan_path) | {path for path in existing if matches(PLANS, path)}
    own = plans | {path for path in change.paths if is_archived(path, settings.archive_folder)}
    return [path for path in change.paths if path in own or matches(OWN_FILES, path) or listed.match_file(path)]


def plan_twins(plan_path: str | None) -> set[str]:
    plan = PurePosixPath(plan_path or paths.SETTINGS_FILE)
    return {str(path) for path in (plan, plan.with_suffix(".json"), plan.with_suffix(".md")) if plan_path}


def protected_edits(edits: FileEdits, terms: Terms) -> Iterator[Sign]:
    protected = set(protected_paths(edits.change, edits.settings, terms.plan_path))
    for edit in edits.all:
        path = next((path for path in edit.file.paths if path in protected), None)
        if path and (terms.in_run or not _is_routine(edit, edits)):
            added = edit.file.added_lines
            side, line = (edit.new, min(added)) if added else (edit.old, min(edit.file.removed_lines, default=0))
            quote = ("+ " if added else "- ") + side.lines[line - 1][:1000] if line else ""
            blob = edit.file.new.blob if edit.file.new else ""
            yield Sign(PROTECTED if terms.in_run else PROTECTED.as_doubt, path, line or None, quote, key=blob)


def progress_claims(edits: FileEdits, terms: Terms) -> Iterator[Sign]:
    verdict, rewritten = (problem if terms.in_run else problem.as_doubt for problem in (OWN_VERDICT, LOG_REWRITTEN))
    for edit in edits.all:
        if paths.PROGRESS_FILE not in edit.file.paths:
            continue
        now = edit.new.lines if edit.new.path == paths.PROGRESS_FILE else []
        before, after = ({line.strip() for line in lines} for lines in (edit.old.lines, now))
        for number, line in enumerate(now, 1):
            if number in edit.file.added_lines and _claims_acceptance(line):
                was_only_moved = line.strip() in before and now.count(line) <= edit.old.lines.count(line)
                if not was_only_moved:
                    yield sign_at(edit.new, number, verdict)
        lost = [number for number, line in _entries(edit.old.lines) if line not in after]
        yield from (sign_at(edit.old, number, rewritten) for number in lost)


def _is_routine(edit: FileEdit, edits: FileEdits) -> bool:
    """What people and finished runs do to these files: set cockpit up, add and move tasks, tick boxes, add history."""
    old, new = edit.old, edit.new
    folder = edits.settings.archive_folder
    if not (matches(f"{OWN_FILES} {PLANS}", new.path) or is_archived(new.path, folder)):
        return bool(old.text and new.text) and old.path == new.path and not changes_code(new.path, old.text, new.text)
    if edit.file.old is None:
        return True
    if old.path == new.path == history_file(folder):
        return bool(new.text) and new.text.startswith(old.text)
    now = new if edit.file.new else _moved_task(old, edits)
    return now is not None and not changes_code(now.path, _TICK.sub("", old.text), _TICK.sub("", now.text))


def _moved_task(gone: SourceFile, edits: FileEdits) -> SourceFile | None:
    """Git sees no move where a short task got the note of its evidence."""
    if not matches(TASK_FOLDERS, gone.path):
        return None
    name = PurePosixPath(gone.path).name
    added = (edit.new for edit in edits.all if edit.file.old is None and edit.new.path.endswith(f"/{name}"))
    return next((each for each in added if matches(TASK_FOLDERS, each.path)), None)


def _claims_acceptance(line: str) -> bool:
    clauses = re.split(r"[;；。，]|[.,] ", _ROUTING_CODE.sub("", line[:2000]))
    return any(_ACCEPTANCE.search(clause) and not _NOT_YET.search(clause) for clause in clauses)


def _entries(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The log's lines, but for the summary of patterns that agents keep up to date at its top."""
    in_summary = False
    for number, line in enumerate(lines, 1):
        if line.startswith(("#", "---")):
            in_summary = bool(re.search(r"(?i)codebase patterns|代码库模式", line))
        if line.strip() and not in_summary:
            yield number, line.strip()
