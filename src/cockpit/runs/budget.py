"""The caps on a run and on a queue, and the rate limits that all runs share."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.messages import tr
from cockpit.base.records import Record
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import Project
from cockpit.project.run_lock import holder_of
from cockpit.runs.journal import Journal
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import RunState, Usage
from cockpit.runs.store import open_journal


class Caps(Record):
    hours: float | None = None
    usd: float | None = None
    attempts: int | None = None
    until: float | None = None

    def reached(self, used: Usage, prefix: str, *, for_attempt: bool) -> str | None:
        """Which cap is hit, in words. An attempt that has begun is always judged."""
        if self.until and time.time() >= self.until:
            return tr("It is past --until {time}.", time=_clock(self.until))
        spent = {"hours": used.seconds / 3600, "usd": used.usd, "attempts": used.attempts if for_attempt else 0}
        for name, amount in spent.items():
            if (cap := getattr(self, name)) and amount >= cap:
                return tr("The limit {name} ({limit:g}) is used up.", name=f"{prefix}_{name}", limit=cap)
        return None


@dataclass(frozen=True)
class Orders:
    """The options that a run or a queue is started with."""

    jobs: int = 1
    flow: Flow | None = None
    agent: str | None = None
    unattended: bool = False
    until: float | None = None

    @property
    def clock(self) -> str | None:
        """`until`, as `--until` takes it."""
        return _clock(self.until) if self.until else None

    @property
    def flags(self) -> list[str]:
        """As `run --all` takes them."""
        jobs = self.jobs if self.jobs > 1 else None
        options = {"--jobs": jobs, "--flow": self.flow, "--agent": self.agent, "--until": self.clock}
        return [f"{name}={value}" for name, value in options.items() if value] + (["--yes"] if self.unattended else [])


class Unstarted(Record):
    file: str
    title: str
    why: str


class QueueRecord(Record):
    """What the last queue was asked to do, for its runners and the pane."""

    orders: Orders = Orders()
    caps: Caps = Caps()
    tasks: tuple[str, ...] = ()
    runs: dict[str, Usage] = {}
    """Each run that it has driven, with what that had used before."""
    unstarted: tuple[Unstarted, ...] = ()
    given_up: dict[str, str] = {}
    """By run: why it is left alone."""
    stopped: str | None = None
    by_person: bool = False
    unfinished: bool = False
    """It is at work, or was killed. Its caps hold either way, and the next queue goes on counting."""

    def reached(self, states: Iterable[RunState], *, for_attempt: bool) -> str | None:
        used = [state.usage.since(self.runs[state.id]) for state in states if state.id in self.runs]
        total = Usage(*(sum(amounts) for amounts in zip(*used, strict=True)))
        return self.caps.reached(total, "queue", for_attempt=for_attempt)


class _RateLimits(Record):
    agents: dict[str, float]


def run_cap(state: RunState, *, for_attempt: bool) -> str | None:
    limits = state.settings.limits
    caps = Caps(hours=limits.run_hours, usd=limits.run_usd, attempts=limits.run_attempts)
    return caps.reached(state.usage.since(state.budget_from), "run", for_attempt=for_attempt)


def queue_cap(project: Project, run: str, *, for_attempt: bool) -> str | None:
    """The cap that a queue has hit, if it drives `run` or did until it was killed."""
    queue = read_queue(project)
    if queue is None or run not in queue.runs or queue.caps == Caps():
        return None
    if not ((live := queue_is_live(project)) or queue.unfinished):
        return None
    reached = queue.reached((each.state for each in counted_journals(project, queue)), for_attempt=for_attempt)
    if reached and not live:
        return f"{reached} {tr('The queue was killed; `cockpit runs --stop-queue` lifts its caps.')}"
    return reached


def counted_journals(project: Project, queue: QueueRecord) -> list[Journal]:
    journals = []
    for run in queue.runs:
        with suppress(CockpitError):  # one run's damaged journal must not stop the others
            journals.append(open_journal(project, run))
    return [journal for journal in journals if journal.entries]


def queue_folder(project: Project) -> Path:
    return project.queue_file.parent


def queue_is_live(project: Project) -> bool:
    return holder_of(queue_folder(project)) is not None


def read_queue(project: Project) -> QueueRecord | None:
    return read_cache(project.queue_file, QueueRecord)


def write_queue(project: Project, queue: QueueRecord) -> None:
    write_record(project.queue_file, queue)


def next_time(clock: str) -> float:
    """The next moment at which the local clock shows `HH:MM`."""
    try:
        wanted = datetime.strptime(clock.strip().replace("：", ":"), "%H:%M")
    except ValueError:
        raise CockpitError(tr("`{text}` is no time of day; write it as 07:00", text=clock)) from None
    now = datetime.now()
    today = now.replace(hour=wanted.hour, minute=wanted.minute, second=0, microsecond=0)
    return (today if today > now else today + timedelta(days=1)).timestamp()


def shared_limits(project: Project) -> dict[str, float]:
    """By agent: when a rate limit that any run of the project met will end."""
    limits = read_cache(_limits_file(project), _RateLimits) or _RateLimits(agents={})
    return {agent: until for agent, until in limits.agents.items() if until > time.time()}


def share_limit(project: Project, agent: str, until: float) -> None:
    with locked(_limits_file(project).with_suffix(".lock")):
        limits = shared_limits(project) | {agent: until}
        write_record(_limits_file(project), _RateLimits(agents=limits))


def lift_limits(project: Project) -> None:
    """At a retry, since the person may have switched to another account."""
    _limits_file(project).unlink(missing_ok=True)


def _clock(moment: float) -> str:
    return time.strftime("%H:%M", time.localtime(moment))


def _limits_file(project: Project) -> Path:
    return project.state_dir / "rate-limits.json"
