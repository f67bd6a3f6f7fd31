"""The adapters, on streams captured from the real programs and trimmed. A shell plays them back."""

import json
import re
import tomllib
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.agents import adapter
from cockpit.agents.access import Access
from cockpit.agents.adapters.codex import reset_time
from cockpit.agents.scratch_folder import ScratchFolder
from cockpit.agents.streams import Lines
from cockpit.agents.transcript import tool_event

KINDS = ("claude", "codex", "kimi", "gemini", "opencode")


def captured(kind, case):
    """stdout's lines, stderr's lines and the exit code. A file holds a kind's cases, each under `== NAME EXIT`."""
    text = (Path(__file__).with_name("streams") / f"{kind}.txt").read_text("utf-8")
    code, body = re.search(rf"(?ms)^== {case} (\S+)\n(.*?)(?=^== |\Z)", text).groups()
    lines = body.split("\n")[:-1]
    errors = [line.removeprefix("stderr: ") for line in lines if line.startswith("stderr: ")]
    return [line for line in lines if line.startswith("{")], errors, code


@pytest.fixture
def replay(play, repo):
    def replay(kind, lines, errors=(), code=0, **options):
        printed = {"out": "\n".join(lines), "err": "\n".join(errors)}
        repo.write({name: text.replace("/project", str(repo.root)) + "\n" for name, text in printed.items()})
        ending = "sleep 600" if code == "timeout" else f"exit {code}"
        return play(["sh", "-c", f"cat err >&2; cat out; {ending}"], kind=kind, **options)

    return replay


@pytest.mark.parametrize(
    ("kind", "cost", "tokens"),
    [
        ("claude", 0.0024, 360),
        ("codex", None, 360),
        ("kimi", None, None),
        ("gemini", None, 360),
        ("opencode", None, 360),
    ],
)
def test_every_stream_tells_the_same_story(replay, log, kind, cost, tokens):
    reply = replay(kind, *captured(kind, "success"))
    assert (reply.ending, reply.answer) == ("finished", "Done: hello.txt is committed.")
    assert (reply.cost_usd, reply.tokens) == (pytest.approx(cost), tokens)
    assert log().splitlines() == [
        "I will write the file.",
        "Edit hello.txt" + ("" if kind == "codex" else " +1"),
        'Run  git add hello.txt && git commit -m "add hello"',
        "Done: hello.txt is committed.",
    ]


@pytest.mark.parametrize(
    ("access", "said", "answer"),
    [
        (Access.WRITE, ["I am blocked.", "Noted."], "I am blocked.\n\nNoted."),
        (Access.EXPLORE, ["# Analysis\nLong.", "Noted."], "Noted.\n\n# Analysis\nLong."),
        (Access.EXPLORE, ["# Analysis\nLong.", "# Analysis\nCut."], "# Analysis\nCut."),
    ],
)
def test_an_answer_outlasts_a_stop_hook(replay, access, said, answer):
    first, last = ({"type": "assistant", "message": {"content": [{"type": "text", "text": each}]}} for each in said)
    events = [first, {"type": "user", "hook_feedback": {"event": "Stop"}}, last, {"type": "result", "result": said[1]}]
    assert replay("claude", map(json.dumps, events), access=access).answer == answer


@pytest.mark.parametrize(
    ("kind", "case", "cause"),
    [
        *((kind, "401", "login") for kind in KINDS),
        *((kind, "429", "rate_limit") for kind in KINDS),
        *((kind, "529" if kind == "claude" else "500", "service") for kind in KINDS),
        *((kind, "refused-bounded" if kind == "codex" else "refused", "service") for kind in KINDS),
        *((kind, "not-logged-in", "login") for kind in ("claude", "kimi")),
        *((kind, "usage-limit", "rate_limit") for kind in ("claude", "codex")),
    ],
)
def test_outages(replay, kind, case, cause):
    reply = replay(kind, *captured(kind, case))
    assert (reply.ending, reply.outage.cause) == ("unavailable", cause)
    assert (reply.outage.retry_at is not None) == (case == "usage-limit")
    assert reply.answer == ""


@pytest.mark.parametrize(
    ("kind", "case", "words"),
    [
        ("claude", "max-turns", "maximum number of turns"),
        ("kimi", "max-turns", "maxSteps"),
        ("gemini", "max-turns", "max session turns"),
        ("opencode", "permission-denied", "without finishing"),
        ("claude", "sigterm", "code 143"),
        ("codex", "sigterm", "code 1"),
        ("kimi", "sigterm", "code 143"),
    ],
)
def test_failures(replay, kind, case, words):
    reply = replay(kind, *captured(kind, case))
    assert (reply.ending, reply.outage) == ("failed", None)
    assert words in reply.detail


@pytest.mark.parametrize("kind", KINDS)
def test_exit_zero_proves_nothing(replay, kind):
    assert replay(kind, captured(kind, "success")[0][:-1]).ending == "failed"
    assert replay(kind, ["This program is retired."]).outage.cause == "setup"


def test_a_flag_that_this_version_lacks_is_a_matter_of_set_up(replay):
    outage = replay("claude", [], ["error: unknown option '--safe-mode'"], 1).outage
    assert (outage.cause, "--safe-mode" in outage.detail) == ("setup", True)


@pytest.mark.parametrize("kind", KINDS)
def test_an_agents_words_and_its_commands_output_are_never_an_outage(replay, kind):
    words = "error: failed to run prompt: provider.auth_error: status 401 hit your usage limit"
    lines = [line.replace("Done: hello.tx", words) for line in captured(kind, "success")[0]]
    reply = replay(kind, lines, [words])
    assert (reply.ending, words in reply.answer) == ("finished", True)


@pytest.mark.parametrize("kind", KINDS)
def test_unknown_and_broken_events_are_passed_over(replay, kind):
    odd = ['{"type": "new"}', "{broken", "[1]", '{"type": "assistant", "message": {"content": [1]}}', '{"a":' * 9999]
    lines = [line.replace("committed.", "in\u2028git.") for line in captured(kind, "success")[0]]
    reply = replay(kind, [lines[0], *odd, *lines[1:]])
    assert (reply.ending, reply.answer) == ("finished", "Done: hello.txt is in\u2028git.")


@pytest.mark.parametrize(
    ("kind", "event"),
    [
        ("claude", {"type": "result", "result": "Done.", "total_cost_usd": 0.5}),
        ("claude", {"type": "result", "result": "Done.", "total_cost_usd": 0.5, "usage": {"input_tokens": 1e999}}),
        ("opencode", {"type": "step_finish", "part": {"reason": "stop", "cost": 0.5}}),
    ],
)
def test_a_cost_counts_though_the_tokens_cannot_be_read(replay, kind, event):
    reply = replay(kind, [json.dumps(event)])
    assert (reply.ending, reply.cost_usd, reply.tokens) == ("finished", 0.5, None)


@pytest.mark.parametrize("ending", [{}, {"is_error": True}, {"is_error": True, "terminal_reason": "api_error"}])
def test_half_a_character_from_an_agent_can_be_stored(replay, log, ending):
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "a \ud83d"}]}}
    reply = replay("claude", [json.dumps(said), json.dumps({"type": "result", "result": "b \ud83d", **ending})])
    assert ("b " in reply.model_dump_json(), log()[:2]) == (True, "a ")


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_refused_login_is_not_left_to_the_programs_retries(replay, kind):
    retries = [line for line in captured(kind, "401")[0] if "api_retry" in line or "Reconnecting" in line]
    reply = replay(kind, retries, code="timeout")
    assert (reply.ending, reply.outage.cause) == ("unavailable", "login")
    assert reply.seconds < 60
    assert replay(kind, [retries[0], *captured(kind, "success")[0]]).ending == "finished"


def test_endless_retries_are_given_up_on(replay, monkeypatch):
    monkeypatch.setattr(adapter, "_PATIENCE_SECONDS", 0.1)
    assert replay("codex", *captured("codex", "refused")).outage.cause == "service"


def test_time_that_runs_out_during_an_outage_is_no_timeout(replay):
    assert replay("codex", *captured("codex", "refused"), timeout=1).ending == "unavailable"


def test_a_long_wait_becomes_a_time_to_retry(replay):
    retry = {"type": "system", "subtype": "api_retry", "retry_delay_ms": 3_600_000, "error_status": 429}
    outage = replay("claude", [json.dumps(retry)], code="timeout").outage
    assert outage.retry_at == pytest.approx(datetime.now().timestamp() + 3600, abs=100)


def test_a_denial_shows_in_the_log(replay, log):
    replay("claude", *captured("claude", "permission-denied"))
    assert "! This command requires approval\n" in log()


@pytest.mark.parametrize(
    ("words", "moment"),
    [
        ("try again at 7:45 PM.", datetime(2026, 3, 1, 19, 46)),
        ("try again at 7:45 AM.", datetime(2026, 3, 2, 7, 46)),
        ("Try again at Mar 3rd, 2026 12:05 AM.", datetime(2026, 3, 3, 0, 6)),
        ("try again at 77:45 AM", None),
        ("try again later", None),
    ],
)
def test_the_end_of_a_codex_limit(words, moment):
    assert reset_time(words, datetime(2026, 3, 1, 12).timestamp()) == (moment and moment.timestamp())


@pytest.mark.parametrize(
    ("name", "arguments", "line"),
    [
        ("Edit", {"file_path": "/p/a.py", "old_string": "a\nb\n", "new_string": "a\nc\nd\n"}, "Edit a.py +2 -1"),
        ("read", {"filePath": "/elsewhere/a.py"}, "Read /elsewhere/a.py"),
        ("Grep", {"path": "/p", "pattern": "total"}, "Find total"),
        ("TodoWrite", {"todos": []}, "Tool TodoWrite"),
    ],
)
def test_tool_calls_in_a_few_words(name, arguments, line):
    assert tool_event(name, arguments, Path("/p")).line == line


@given(st.text("a折\n\u2028\r"), st.integers(1, 9))
def test_lines_do_not_depend_on_how_the_bytes_arrive(text, size):
    blocks, data = [], text.encode()
    lines = Lines(10_000, blocks.append)
    for start in range(0, len(data), size):
        lines.feed(data[start : start + size])
    lines.flush()
    assert [line for line in "\n".join(blocks).split("\n") if line] == [line for line in text.split("\n") if line]


def test_a_scratch_home_gets_only_the_named_settings(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    source.write_text('notes = "x"\n[models."a.b 折"]\nsizes = [1, 2.5]\non = true\nurl = "a\\"b"\n', "utf-8-sig")
    ScratchFolder(tmp_path).copy_toml(source, "target", ["models", "absent"])
    assert tomllib.loads(target.read_text("utf-8")) == {
        "models": {"a.b 折": {"sizes": [1, 2.5], "on": True, "url": 'a"b'}}
    }
    source.write_text('{/* mine */ "model": ["http://a,]",], // why\n "notes": "x",}')
    assert ScratchFolder.read_json(source, ["model"]) == {"model": ["http://a,]"]}


def test_broken_settings_of_the_program_are_an_outage_that_names_the_file(replay):
    (Path.home() / ".codex").mkdir()
    (Path.home() / ".codex/config.toml").write_text("model = \n")
    outage = replay("codex", [], access=Access.BLIND).outage
    assert (outage.cause, "config.toml" in outage.detail) == ("setup", True)
