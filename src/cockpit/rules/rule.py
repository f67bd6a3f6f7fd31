"""One version of one rule: a line of a rules file."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from cockpit.base.messages import tr, translatable
from cockpit.rules.scopes import alternatives, tidy_path

CANDIDATE, ACTIVE, SUGGEST, CONFLICT, RETIRED = "candidate", "active", "suggest", "conflict_need_review", "retired"
STATUSES = {
    CANDIDATE: translatable("candidate"),
    CONFLICT: translatable("in conflict"),
    ACTIVE: translatable("active"),
    SUGGEST: translatable("suggestion"),
    RETIRED: translatable("retired"),
}
IN_FORCE = (ACTIVE, CONFLICT)
DAY = 86_400

Fields = dict[str, Any]


class Rule(NamedTuple):
    """The fields that cockpit acts on. Times are seconds since the epoch, and 0 when not given."""

    rule_id: str
    version: int
    status: str
    personal: bool
    condition: str
    action: str
    reason: str
    counter_example: str
    summary: str
    """The mistake in the words of its source, which is all that a candidate has until someone words it."""
    tag: str
    failure_class: str
    pattern: str
    scope: tuple[str, ...]
    symbols: tuple[str, ...]
    source_session: tuple[str, ...]
    source_events: tuple[str, ...]
    conflicts_with: tuple[str, ...]
    compatible_with: tuple[str, ...]
    trigger_count: int
    last_hit: float
    created: float
    activated: float
    updated: float

    @property
    def is_worded(self) -> bool:
        return bool(self.action)

    def sentence(self, *, reason: bool = True) -> str:
        if not self.is_worded:
            return self.summary or self.tag
        parts = (self.condition, self.action, self.reason)
        condition, action, why = (" ".join(part.split()).rstrip(".。") for part in parts)
        condition, why = _LEAD.sub("", condition), _LEAD.sub("", why) if reason else ""
        # A rule keeps the language that it was written in, whatever the language of the screen.
        when, because, end = _CHINESE_FORM if _has_chinese(condition + action) else _ENGLISH_FORM
        lead = when.format(condition.removesuffix("时")) if condition else ""
        return f"{lead}{action}{because.format(why) if why else ''}{end}"


_ENGLISH_FORM = ("When {}, ", ", because {}", ".")
_CHINESE_FORM = ("当{}时，", "，因为{}", "。")
_LEAD = re.compile(r"(?i)^(?:(?:when|because) |因为|当(?!前))")


def _has_chinese(text: str) -> bool:
    """The range takes long to compile, so that waits until it is needed."""
    return not text.isascii() and bool(re.search("[\u3400-\u9fff]", text))


def rule_from(fields: Mapping[str, Any], *, personal: bool) -> Rule:
    """Raises `ValueError`, naming the field."""
    rule = Rule(
        _text(fields, "rule_id"),
        _number(fields, "version", 1),
        _text(fields, "status").lower(),
        personal,
        _text(fields, "condition"),
        _text(fields, "action"),
        _text(fields, "reason"),
        _text(fields, "counter_example"),
        _text(fields, "summary"),
        tag_of(_text(fields, "tag")),
        _text(fields, "class"),
        _pattern(fields),
        _scope(_texts(fields, "scope")),
        _texts(fields, "symbols"),
        _texts(fields, "source_session"),
        _texts(fields, "source_events"),
        _texts(fields, "conflicts_with"),
        _texts(fields, "compatible_with"),
        _number(fields, "trigger_count", 0),
        _time(fields, "last_hit"),
        _time(fields, "created"),
        _time(fields, "activated"),
        _time(fields, "updated"),
    )
    if not rule.rule_id:
        raise ValueError(tr("`{key}` is missing", key="rule_id"))
    if rule.status not in STATUSES:
        raise ValueError(tr("`status` must be one of {names}", names=", ".join(STATUSES)))
    if not rule.is_worded and rule.status not in (CANDIDATE, RETIRED):
        raise ValueError(tr("`{key}` is missing", key="action"))
    return rule


def tag_of(text: str) -> str:
    return " ".join(text.casefold().split())


def seconds_of(stamp: str) -> float:
    moment = datetime.fromisoformat(stamp)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def stamp_of(seconds: float) -> str | None:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z") if seconds else None


def _text(fields: Mapping[str, Any], key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str | None):
        raise ValueError(tr("`{key}` must be text", key=key))
    return (value or "").strip()


def _texts(fields: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = fields.get(key)
    if value is None:
        return ()
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError(tr("`{key}` must be a list of texts", key=key))
    return tuple(item.strip() for item in items if item.strip())


def _scope(entries: tuple[str, ...]) -> tuple[str, ...]:
    scope = tuple(tidy_path(each) for entry in entries for each in alternatives(entry))
    return scope if all(scope) else ()


def _number(fields: Mapping[str, Any], key: str, default: int) -> int:
    value = default if fields.get(key) is None else fields[key]
    if not re.fullmatch(r"[0-9]{1,15}(\.0)?", str(value)):
        raise ValueError(tr("`{key}` must be a whole number", key=key))
    return int(float(value))


def _time(fields: Mapping[str, Any], key: str) -> float:
    stamp = _text(fields, key)
    try:
        seconds = seconds_of(stamp) if stamp else 0.0
    except ValueError:
        raise ValueError(tr("`{key}` must be a time like 2026-12-01T09:30:00Z", key=key)) from None
    return max(seconds, 0.0)


def _pattern(fields: Mapping[str, Any]) -> str:
    pattern: str = fields["pattern"] if _text(fields, "pattern") else ""  # its spaces count
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(tr("`pattern` is no regular expression: {cause}", cause=error)) from None
    return pattern
