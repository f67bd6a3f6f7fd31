"""What the screen says before the first turn: the uncommitted work, its verdict, and how to get turns."""

from rich.text import Text

from cockpit.base.messages import tr, trn
from cockpit.screens.base import MainScreen
from cockpit.screens.turns import rows
from cockpit.screens.turns.following import FileFollower
from cockpit.turns.text import names
from cockpit.widgets.safe_text import BAD, QUIET, AnyText, flow, join, plain

_LEAST_FILE_LINES, _OTHER_LINES = 4, 16


def no_turn_lines(screen: MainScreen, follower: FileFollower, width: int) -> list[AnyText]:
    work = follower.work
    has_work = bool(work and (work.files or work.too_large))
    lines = _work_lines(screen, follower, width) if has_work else ["", plain(tr("No run yet."), "bold")]
    if follower.hooked:
        hooks = tr("Prompt {agents} in this project, and each turn shows here.", agents=", ".join(follower.hooked))
    else:
        hooks = tr("To have each turn of your agent verified by itself, run `cockpit init --hooks AGENT`.")
    start = tr("Press {key} to run a plan, a task or a sentence.", key=screen.key_for("start").shown)
    about = tr("An agent's “done” is only a claim. cockpit runs the checks itself, and commits what they prove.")
    texts = [(follower.problem, BAD), (screen.init_advice() or start, ""), (hooks, "")]
    if not has_work:
        texts += [(about, QUIET), (tr("`cockpit demo` shows it all with scripted agents."), QUIET)]
    return [*lines, *rows.paragraphs((text, QUIET if has_work and not style else style) for text, style in texts)]


def _work_lines(screen: MainScreen, follower: FileFollower, width: int) -> list[AnyText]:
    work, verified = follower.work, screen.feed.verified
    assert work
    count = len(work.files)
    title = join(
        [plain(tr("Uncommitted work"), "bold"), plain(trn("{count} file", "{count} files", count), QUIET)], " · "
    )
    most = max(_LEAST_FILE_LINES, screen.app.size.height - _OTHER_LINES)
    if screen.is_busy or (verified and verified.tree != follower.compared_with and not follower.problem):
        verdict: list[Text] = [plain(f"● {tr('being verified')}")]
    elif verified and work.is_verified:
        from cockpit.turns.judgements import at_a_glance

        verdict = rows.verdict_lines(at_a_glance(verified.judgement), width, most)
    else:
        words = tr("changed since it was verified") if verified else tr("not verified")
        verdict = flow([plain(f"○ {words}"), screen.key_for("verify").button()], width)
    large = [plain(tr("Too large to list: {files}", files=names(work.too_large)), QUIET)] if work.too_large else []
    return [title, *verdict, "", *rows.file_lines(work.files, count, width, most), *large]
