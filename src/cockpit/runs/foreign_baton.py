"""Read a baton and audits that the ReqPlan skill wrote. All of it is a claim, and reading writes nothing."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.markdown import Section, sections
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.records import Record
from cockpit.project.paths import HARNESS_DIR, Project
from cockpit.runs.model.stages import PIPELINE, TABLE, Stage

OWN_MARK = "<!-- cockpit baton"

_BATON = "_baton.md"
_ORDER = (Stage.START, *PIPELINE, Stage.DONE)
_LONGEST_LINE = 2000
_STAGE_WORDS = {
    Stage.START: "start|启动",
    Stage.ANALYZE: "analy[sz]e|analysis|分析",
    Stage.CONFIRM: "confirm|confirmation|确认",
    Stage.DESIGN: "design|设计",
    Stage.IMPLEMENT: "implement|implementation|实现",
    Stage.VERIFY: "verify|verification|验证",
    # An environment fault waits for the user at JUDGE.
    Stage.JUDGE: "judge|judge?ment|environment|判断|判定",
    Stage.DONE: "done|已?完成",
    Stage.FAILED: "failed|失败",
    Stage.ABORT: "abort|aborted|终止|中止",
}
_STAGE = re.compile("|".join(rf"(?P<{name}>(?:{words})(?![a-z_]))" for name, words in _STAGE_WORDS.items()), re.I)
_STATE_KEYS = ("当前状态", "currentstate", "state", "当前阶段", "currentstage", "currentphase", "currentstatus")
_WEAK_STATE_KEYS = ("状态", "status", "stage", "phase")
_CHINESE_REQUEST_KEYS = ("用户需求", "用户需求摘要", "需求摘要", "需求描述", "原始需求", "需求")
_REQUEST_KEYS = (*_CHINESE_REQUEST_KEYS, "userrequest", "request", "requirement")
_NEXT_KEYS = ("下一步行动", "下一步", "nextaction", "nextactions", "nextstep", "nextsteps", "next")
_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*\[(.?)\]\s*(.*)")
_AUDIT_NAME = re.compile(r"_?quality_audit_(analysis|design|implement|verify|judge)(?:_v(\d{1,4}))?(?:\.md)?")
_NOT_PASSED = re.compile(r"(?i)打回|[不未]通过|reject|fail|redo|sent back|not pass")
_PASSED = re.compile(r"(?i)通过|pass|accept")
_SKIPPED = re.compile(r"(?i)跳过|skipped")


class ForeignAudit(Record):
    """The latest audit of a stage."""

    stage: Stage
    file: str | None = None
    """None when only the baton tells of it."""
    round: int = 1
    score: float | None = None
    grade: str | None = None
    passed: bool | None = None
    self_review: bool = False
    stale: bool = False
    """The baton says that this run has not audited the stage, so the file is an earlier run's."""
    problem: str | None = None


class ForeignBaton(Record):
    state: Stage | None = None
    """None when it cannot be read; `problem` says why."""
    state_text: str = ""
    """As written, such as `DESIGN(修复模式)`."""
    finished: tuple[Stage, ...] = ()
    skipped: tuple[Stage, ...] = ()
    mode: str = ""
    retries: int = 0
    design_retries: int = 0
    next_action: str = ""
    request: str = ""
    """What was asked, or else the project's name."""
    audits: tuple[ForeignAudit, ...] = ()
    jumps: tuple[str, ...] = ()
    """Illegal jumps that the file itself shows."""
    problem: str | None = None


class _BatonText:
    """The labelled values of a document, whether they stand in a table, in a list or under a heading."""

    def __init__(self, text: str) -> None:
        plain = re.sub(r"<!--.*?(?:-->|\Z)|[*`]{2,}|`", "", unicodedata.normalize("NFKC", text), flags=re.DOTALL)
        self.lines = [line[:_LONGEST_LINE] for line in plain.splitlines()]
        self._text = text
        self._rows: dict[str, list[str]] = {}
        for line in self.lines:
            cells = line.strip().strip("|").split("|") if "|" in line.partition(":")[0] else line.split(":", 1)
            if len(cells) > 1 and cells[1].strip():
                self._rows.setdefault(_key(cells[0]), [cell.strip() for cell in cells[1:]])

    def row(self, *keys: str) -> list[str]:
        return next((self._rows[key] for key in keys if key in self._rows), [])

    def value(self, *keys: str) -> str:
        return next(iter(self.row(*keys)), "")

    def under(self, *keys: str) -> str:
        """The first line of text in the section with that title."""
        found = (section for section in sections(self._text) if _key(section.title) in keys)
        return next((line for section in found for line in _items(section)), "")


def read_foreign_baton(project: Project) -> ForeignBaton | None:
    """None when there is no baton, or it is cockpit's own."""
    path, name = project.harness_dir / _BATON, f"{HARNESS_DIR}/{_BATON}"
    try:
        if not (path.exists() or path.is_symlink()):
            return None
        text = read_document(path, name).text
        return None if text.lstrip().startswith(OWN_MARK) else _parse(_BatonText(text), project.harness_dir)
    except CockpitError as error:
        return ForeignBaton(problem=str(CockpitError(error.message, name, error.line)))
    except OSError as error:
        return ForeignBaton(problem=str(CockpitError(tr("cannot be read: {cause}", cause=error.strerror), name)))


def claimed_state(text: str) -> Stage | None:
    """The state that any baton says it is in."""
    return _state(_BatonText(text).value(*_STATE_KEYS, *_WEAK_STATE_KEYS))


def illegal_jump(before: Stage, after: Stage, skipped: Collection[Stage] = ()) -> str | None:
    """What is wrong with a baton going from one state to another; None if ReqPlan allows it."""
    legal = [Stage.START] if before is Stage.DONE else list(TABLE[before].values())  # only cockpit reopens a run
    if before in PIPELINE:
        legal.append(Stage.ANALYZE)  # the user may interrupt any stage
    if before in _ORDER:
        ahead = _ORDER[_ORDER.index(before) + 1 :]
        legal += [stage for stage in ahead if stage not in skipped or stage == Stage.CONFIRM][:1]
    if after == before or after in legal:
        return None
    others = ", ".join(stage for stage in dict.fromkeys(legal) if stage != before)
    return tr("{before} cannot lead to {after}; it leads to {legal}", before=before, after=after, legal=others)


def _parse(baton: _BatonText, folder: Path) -> ForeignBaton:
    written = one_line(baton.value(*_STATE_KEYS) or baton.under(*_STATE_KEYS) or baton.value(*_WEAK_STATE_KEYS))
    state = _state(written)
    boxes = _stage_boxes(baton)
    skipped = [stage for stage, (_, label) in boxes.items() if _SKIPPED.search(label)]
    finished = [stage for stage, (ticked, _) in boxes.items() if ticked and stage not in skipped]
    # The older form ticks the current stage alone, so its boxes say nothing of the others.
    if set(finished) <= {state} and (finished or baton.value("更新时间")):
        boxes, finished = {}, []
    no_stage = tr("the baton's state `{state}` is no stage", state=written)
    problem = no_stage if written else tr("the baton names no state")
    return ForeignBaton(
        state=state,
        state_text=written,
        finished=tuple(finished),
        skipped=tuple(skipped),
        mode=one_line(baton.value("模式", "当前模式", "mode")),
        retries=_count(baton.value("重试计数", "重试次数", "retrycount", "retries", "retry")),
        design_retries=_count(baton.value("designfixretry")),
        next_action=one_line(baton.under(*_NEXT_KEYS) or baton.value(*_NEXT_KEYS)),
        request=one_line(baton.value(*_REQUEST_KEYS) or baton.under(*_REQUEST_KEYS) or baton.value("项目", "project")),
        audits=tuple(_audits(baton, folder)),
        jumps=tuple(_jumps(baton, state, boxes.keys() - {*finished, *skipped}, skipped)),
        problem=None if state else problem,
    )


def _jumps(baton: _BatonText, state: Stage | None, unfinished: set[Stage], skipped: list[Stage]) -> Iterator[str]:
    if Stage.CONFIRM in skipped:
        yield tr("CONFIRM is marked as skipped, and it never can be")
    earlier = _ORDER[1 : _ORDER.index(state)] if state in _ORDER else ()
    if left := ", ".join(stage for stage in earlier if stage in unfinished):
        yield tr("the state is {state}, but these are not finished: {stages}", state=state, stages=left)
    # ReqPlan lets a run end in DONE although its last audit asked for repair.
    for stage in earlier:
        if stage != Stage.JUDGE and _passed(next(iter(_audit_row(baton, stage)), "")) is False:
            yield tr("the state is {state}, but the audit of {stage} did not pass", state=state, stage=stage)


def _stage_boxes(baton: _BatonText) -> dict[Stage, tuple[bool, str]]:
    """Whether each stage is ticked, and its label. A to-do that merely starts with such a word is no stage."""
    boxes: dict[Stage, tuple[bool, str]] = {}
    for box in filter(None, map(_BOX.match, baton.lines)):
        label = re.sub(r"^\W+", "", box[2])
        if (word := _STAGE.match(label)) and (word[0].isupper() or not re.match(r"\s*\w", label[word.end() :])):
            boxes.setdefault(Stage(word.lastgroup or ""), (bool(box[1].strip()) or "✅" in box[2], label))
    return {stage: boxes[stage] for stage in _ORDER[:-1] if stage in boxes}


def _audits(baton: _BatonText, folder: Path) -> Iterator[ForeignAudit]:
    names = filter(None, (_AUDIT_NAME.fullmatch(path.name) for path in folder.glob("_quality_audit_*.md")))
    latest = {_state(name[1]): name for name in sorted(names, key=lambda name: int(name[2] or 1))}
    for stage in PIPELINE:
        status, score, *_ = [*_audit_row(baton, stage), "", ""]
        if name := latest.get(stage):
            stale = bool(re.fullmatch(r"(?i)\W*(未审核|not audited|unaudited|pending)", status))
            audit = ForeignAudit(stage=stage, file=f"{HARNESS_DIR}/{name[0]}", round=int(name[2] or 1), stale=stale)
            yield audit.model_copy(update=_read_audit(folder / name[0]))
        elif _passed(status) is not None:
            yield ForeignAudit(stage=stage, score=_score(score), passed=_passed(status))


def _read_audit(path: Path) -> dict[str, object]:
    try:
        report = _BatonText(read_document(path).text)
    except CockpitError as error:
        return {"problem": error.message}
    total = report.value("加权总分", "综合评分", "总分", "weightedtotal", "weightedscore", "totalscore", "total")
    grade = re.match(r"\W*([A-D])(?![A-Za-z/])", report.value("等级", "grade"))
    mode = report.value("模式", "mode")
    return {
        "score": _score(total),
        "grade": grade[1] if grade else None,
        "passed": _passed(report.value("判定", "verdict", "decision", "result")),
        "self_review": bool(re.match(r"(?i)\W*(自检|self)", mode)),
    }


def _audit_row(baton: _BatonText, stage: Stage) -> list[str]:
    return baton.row("qualityaudit" + ("analysis" if stage == Stage.ANALYZE else stage.lower()))


def _state(value: str) -> Stage | None:
    """`A → B` is in B, a remark in brackets is passed over, and a template's list of choices is no state."""
    words = re.sub(r"^\W+", "", re.split(r"→|->", re.sub(r"(?<=\w)\s*\(.*", "", value))[-1])
    match = _STAGE.match(words)
    if match is None or re.match(r"\s*/\s*[A-Z]{4}", words[match.end() :]):
        return None
    return Stage(match.lastgroup or "")


def _passed(value: str) -> bool | None:
    """None for a template's list of choices, too."""
    refused, passed = _NOT_PASSED.search(value), _PASSED.search(_NOT_PASSED.sub("", value))
    return None if (refused and passed and "/" in value) or not (refused or passed) else not refused


def _score(value: str) -> float | None:
    """The result follows the working, after the last `=`."""
    number = re.match(r"[^\w-]*(\d{1,3}(?:[.,]\d+)?)(?![\d.,]|\s*[×x*+])", re.split("[=≈]", value)[-1])
    score = float(number[1].replace(",", ".")) if number else None
    return score if score is not None and score <= 100 else None


def _count(value: str) -> int:
    number = re.match(r"\d{1,6}", value)
    return int(number[0]) if number else 0


def _key(label: str) -> str:
    return re.sub(r"[\W_]+", "", re.sub(r"[(（].*", "", label)).casefold()


def _items(section: Section) -> Iterator[str]:
    for line in section.body.split("\n"):
        item = re.sub(r"^\s*(?:>|[-*+]\s|\d+[.)、])?\s*(?:\[ \])?", "", line).strip()
        if re.search(r"\w", item) and not re.match(r"#|\[[xX]\]", item):
            yield item
