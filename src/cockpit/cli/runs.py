"""`runs` and `gc`, and the queue behind `run --all`."""

import sys
import time

import click

from cockpit.actions.availability import require
from cockpit.actions.starting import stop_queue
from cockpit.base.errors import Exit
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.cli.output import json_option, show, show_json, tell
from cockpit.git.replacements import Replacement
from cockpit.git.saved_commits import release_unnamed
from cockpit.git.trees import Trees
from cockpit.project.paths import Project
from cockpit.runs.budget import queue_is_live
from cockpit.runs.model.stages import Stage
from cockpit.runs.overview import LiveRun, lines_without_checkout, live_runs, queue_lines, run_figures, while_away
from cockpit.runs.queue import Queue
from cockpit.runs.render.phrases import stage_label
from cockpit.runs.render.status import status_json
from cockpit.runs.store import parked_runs
from cockpit.runs.worktrees.pruning import leftovers, rescues


@click.command()
@click.option("--stop-queue", "stops", is_flag=True, help="Stop the queue and its runs; forget one that has ended.")
@json_option
def runs(stops: bool, as_json: bool) -> None:
    """List the runs of every checkout: those that need you first.

    \b
    cockpit runs
    cockpit --run 03 approve --merge
    cockpit runs --stop-queue
    """
    project = Project.find()
    project.require_git()
    if stops:
        stop_queue(project)
        while queue_is_live(project):
            time.sleep(0.1)
    report_runs(project, as_json)


@click.command()
@click.option("--days", type=click.FloatRange(0), default=14, show_default=True, help="Leave younger runs alone.")
@click.option("--yes", is_flag=True, help="Remove what is listed without asking.")
@json_option
def gc(days: float, yes: bool, as_json: bool) -> int:
    """Prune old transcripts, snapshots, worktrees and copies. It lists them first, and keeps a file's only copy.

    \b
    cockpit gc
    cockpit gc --days 0 --yes
    """
    project = Project.find()
    project.require_git()
    Trees(project).hide_earlier_secrets()
    found, say = leftovers(project, days), tell if as_json else show
    for each in found:
        size = "" if each.size is None else f"{each.size / 1e6:.1f} MB"
        say(f"{each.kind:<13}{size:>9}  {each.place}")
    asks = bool(found) and not yes and sys.stdin.isatty()
    removes = bool(found) and (yes or (asks and click.confirm(tr("Remove these?"), err=True)))
    if yes or removes:
        require("gc --yes", project)
    if removes:
        for each in found:
            each.remove()
        release_unnamed(project)
    kept = [each for each in rescues(project) if each.only_here]
    for rescue in kept:
        files = one_line(", ".join(rescue.only_here))
        say(tr("{ref} stays: it is the only copy of {files}", ref=rescue.saved.ref, files=files))
        say("  " + Replacement(kind="files", files=tuple(rescue.only_here), saved=rescue.saved.revision).lines[-1])
    if kept:
        say(tr("`git update-ref -d REF` drops such a copy."))
    kept_all = tr("Nothing is removed; `--yes` does it.") if found else tr("Nothing to prune.")
    tell(tr("Removed.") if removes else kept_all)
    if as_json:
        items = [{"run": each.run, "kind": each.kind, "place": each.place, "bytes": each.size} for each in found]
        copies = [{"place": each.saved.ref, "revision": each.saved.revision, "files": each.only_here} for each in kept]
        show_json({"removed": removes, "items": items, "kept": copies})
    return Exit.WAITING if found and not (removes or asks) else Exit.OK


def detach_queue(queue: Queue, as_json: bool) -> int:
    if queue.detach():
        tell(tr("The queue goes on in the background. `cockpit` shows it."))
    else:
        tell(tr("Added to the queue that is at work. Its own flow, jobs and approvals hold."))
    if as_json:
        show_json({"queued": [task.file for task in queue.tasks]})
    return Exit.OK


def work_queue(queue: Queue, as_json: bool) -> int:
    jobs = queue.work()
    report_runs(queue.project, as_json)
    stages = [job.state.stage if job.state else None for job in jobs]
    if queue.interrupted.is_set():
        return Exit.INTERRUPTED
    if Stage.FAILED in stages or Stage.ABORT in stages or any(job.problem for job in jobs):
        return Exit.REJECTED
    return Exit.OK if set(stages) <= {Stage.DONE} else Exit.WAITING


def report_runs(project: Project, as_json: bool) -> None:
    found = live_runs(project)
    found += [LiveRun(checkout, journal) for checkout in project.checkouts() for journal in parked_runs(checkout)]
    away, queue = while_away([run.journal for run in found if run.journal]), queue_lines(project, found)
    if as_json:
        listed = [status_json(r.project, r.state) | {"folder": str(r.project.root), "needs": r.need} for r in found]
        show_json({"runs": listed, "away": away, "queue": [line.strip() for line in queue]})
        return
    lines = [away]
    for run in found:
        name, stage = (run.name, stage_label(run.state.stage)) if run.state else (run.title, "?")
        lines += [f"{'!' if run.need else ' '} {name}  {stage}  {run.project.root}", f"    {one_line(run.doing)}"]
        lines += [f"    {_figures(run)}"] if run.journal else []
    lines += [*lines_without_checkout(project), *queue]
    show("\n".join(filter(None, lines)) or tr("No run yet. `cockpit run TARGET` starts one."))


def _figures(run: LiveRun) -> str:
    figures = run_figures(run.journal, time.time())
    stories = tr("stories {progress}", progress=figures.progress) if figures.progress else ""
    times = [tr("{time} old", time=figures.age), tr("active {when}", when=figures.active)]
    return " · ".join(filter(None, [stories, *times, figures.cost]))
