"""The stage table and the journal."""

import json

import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs.journal import Journal, Stale
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Agreement
from cockpit.runs.model.stages import SKIPPED, TABLE, Flow, IllegalMove, Move, Stage, after

EDGES = """
START pass ANALYZE, START abort ABORT,
ANALYZE pass CONFIRM, ANALYZE repair ANALYZE, ANALYZE fail FAILED, ANALYZE abort ABORT,
CONFIRM pass DESIGN, CONFIRM reanalyze ANALYZE, CONFIRM abort ABORT,
DESIGN pass IMPLEMENT, DESIGN repair DESIGN, DESIGN fail FAILED, DESIGN abort ABORT,
IMPLEMENT pass VERIFY, IMPLEMENT repair IMPLEMENT, IMPLEMENT redesign DESIGN,
IMPLEMENT fail FAILED, IMPLEMENT abort ABORT,
VERIFY pass JUDGE, VERIFY repair VERIFY, VERIFY fail FAILED, VERIFY abort ABORT,
VERIFY reimplement IMPLEMENT,
JUDGE pass DONE, JUDGE redesign DESIGN, JUDGE reimplement IMPLEMENT, JUDGE reverify VERIFY,
JUDGE fail FAILED, JUDGE abort ABORT,
FAILED reanalyze ANALYZE, FAILED redesign DESIGN, FAILED reimplement IMPLEMENT, FAILED reverify VERIFY,
FAILED rejudge JUDGE, FAILED abort ABORT,
DONE rejudge JUDGE, DONE reanalyze ANALYZE, DONE restart START, ABORT restart START
"""
LEGAL = {(source, move): target for source, move, target in map(str.split, EDGES.split(","))}


def opened(folder):
    journal = Journal(folder)
    target = e.Target(kind="sentence", title="Add login", text="Add login")
    fields = {"run": "r", "name": "login", "root": "", "start_branch": "main", "branch": "cockpit/login"}
    journal.append(
        e.Opened(target=target, flow=Flow.DEVELOP, agreement=Agreement(settings_text="version: 1"), **fields)
    )
    return journal


def route_to(wanted):
    routes, queue = {Stage.START: []}, [Stage.START]
    for stage in queue:
        for move, target in TABLE[stage].items():
            if target not in routes:
                routes[target] = [*routes[stage], move]
                queue.append(target)
    return routes[wanted]


@pytest.mark.parametrize("stage", Stage)
def test_the_journal_takes_every_edge_and_no_other_move(stage, tmp_path):
    for move in Move:
        journal = opened(tmp_path / move)
        for step in route_to(stage):
            journal.append(e.Moved(move=step))
        if (stage, move) in LEGAL:
            journal.append(e.Moved(move=move))
            assert Journal(tmp_path / move).state.stage == LEGAL[stage, move]
        else:
            with pytest.raises(IllegalMove):
                journal.append(e.Moved(move=move))
            assert Journal(tmp_path / move).state.stage is stage


def test_an_illegal_move_names_the_legal_ones():
    with pytest.raises(IllegalMove, match="pass → DESIGN, reanalyze → ANALYZE, abort → ABORT"):
        after(Stage.CONFIRM, Move.REDESIGN)


def test_no_flow_skips_confirm():
    assert [flow for flow in Flow if Stage.CONFIRM in SKIPPED[flow]] == []


def test_a_decision_on_an_old_view_is_refused(tmp_path):
    mine, theirs = opened(tmp_path), Journal(tmp_path)
    theirs.append(e.Noted(text="first"))
    with pytest.raises(Stale):
        mine.append(e.Noted(text="second"), seen=1)
    assert Journal(tmp_path).state.notes == ["first"]


@pytest.mark.parametrize("kept", [1, 30, -2, -1])
def test_a_torn_line_loses_no_other_entry(tmp_path, kept):
    journal = opened(tmp_path)
    whole = journal.path.read_bytes()
    journal.append(e.Noted(text="折扣"))
    journal.path.write_bytes(whole + journal.path.read_bytes()[len(whole) :][:kept])
    watcher = Journal(tmp_path)
    Journal(tmp_path).append(e.Noted(text="after"))
    watcher.refresh()
    expected = ["折扣", "after"] if kept == -1 else ["after"]
    assert watcher.state.notes == Journal(tmp_path).state.notes == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda line: "garbage", r"journal.jsonl:3: entry 2 is missing"),
        (lambda line: json.dumps(json.loads(line) | {"version": 2}), r"journal.jsonl:2: written by a newer cockpit"),
        (lambda line: json.dumps(json.loads(line) | {"text": 5}), r"journal.jsonl:2: damaged entry"),
    ],
)
def test_a_damaged_journal_is_never_read_as_a_shorter_run(tmp_path, damage, message):
    journal = opened(tmp_path)
    journal.append(e.Noted(text="one"))
    journal.append(e.Noted(text="two"))
    first, second, third = journal.path.read_text().splitlines()
    journal.path.write_text(f"{first}\n{damage(second)}\n{third}\n")
    with pytest.raises(CockpitError, match=message):
        Journal(tmp_path)
