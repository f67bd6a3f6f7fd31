"""What the Run screen shows with no run of cockpit's own: the first step, or another tool's baton."""

from typing import TYPE_CHECKING

from cockpit.base.messages import tr
from cockpit.project.paths import Project
from cockpit.runs.model.stages import MAIN_PATH, Stage
from cockpit.screens.run.machine import Machine, StageRow
from cockpit.widgets.safe_text import BAD, DOUBT, QUIET, AnyText, plain

if TYPE_CHECKING:
    from cockpit.runs.foreign_baton import ForeignBaton


def first_step(step: str) -> list[AnyText]:
    about = tr("An agent's “done” is only a claim. cockpit runs the checks itself, and commits what they prove.")
    demo = tr("`cockpit demo` shows it all with scripted agents.")
    return ["", plain(tr("No run yet."), "bold"), "", step, "", plain(about, QUIET), "", plain(demo, QUIET)]


def damage(project: Project, error: str) -> list[AnyText]:
    pointer = str(project.run_pointer).removeprefix(f"{project.root}/")
    advice = tr(
        "Its commits and saved attempts are safe. Mend that file, or delete {file} to set the run aside.", file=pointer
    )
    return ["", plain("✗ " + tr("The run cannot be read."), f"bold {BAD}"), "", plain(error), "", advice]


class ForeignRun:
    """A baton that the ReqPlan skill keeps, with no evidence. An illegal jump stays flagged until the next stage."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.baton: ForeignBaton | None = None
        self._jump: str | None = None

    def refresh(self) -> None:
        if not (self.project.harness_dir / "_baton.md").exists():
            self.baton = None
            return
        from cockpit.runs.foreign_baton import illegal_jump, read_foreign_baton  # slow, and seldom needed

        before, self.baton = self.baton, read_foreign_baton(self.project)
        if before and before.state and self.baton and self.baton.state not in (None, before.state):
            self._jump = illegal_jump(before.state, self.baton.state or before.state, self.baton.skipped)

    def machine(self) -> Machine:
        from cockpit.runs.render.phrases import stage_name

        baton = self.baton
        assert baton
        marks = dict.fromkeys(baton.finished, "claimed") | dict.fromkeys(baton.skipped, "skipped")
        marks |= {baton.state: "claimed" if baton.state is Stage.DONE else "working"} if baton.state else {}
        return Machine({stage: StageRow(marks.get(stage, "ahead"), stage_name(stage)) for stage in MAIN_PATH})

    def lines(self) -> list[AnyText]:
        from cockpit.runs.render.phrases import stage_name

        baton = self.baton
        assert baton
        flags = dict.fromkeys(filter(None, (baton.problem, self._jump, *baton.jumps)))
        lines: list[AnyText] = [plain(f"! {flag}", DOUBT) for flag in flags]
        lines.append(plain(tr("Unverified: another tool wrote this baton, and cockpit has no evidence for it."), QUIET))
        facts = {
            tr("State"): baton.state and stage_name(baton.state),
            tr("Mode"): baton.mode,
            tr("Request"): baton.request,
            tr("Next action"): baton.next_action,
        }
        lines += [plain(f"- {name}: {value}") for name, value in facts.items() if value]
        for audit in baton.audits:
            said = [f"{audit.score:g}" if audit.score is not None else "", audit.grade or "", audit.problem or ""]
            said += [tr("self-review") if audit.self_review else "", tr("from an earlier run") if audit.stale else ""]
            title = tr("Audit: {outcome}", outcome=stage_name(audit.stage))
            lines.append(plain(f"- {title} {' '.join(filter(None, said))}"))
        return lines
