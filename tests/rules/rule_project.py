"""Rules and events written as a person or another clone would leave them."""

import json
import time
from contextlib import chdir

from click.testing import CliRunner

from cockpit.base.files import append_json_line
from cockpit.cli.main import cockpit
from cockpit.project.paths import RULES_FILE
from cockpit.rules.editing import Editor
from cockpit.rules.rule import DAY, stamp_of
from cockpit.rules.rule_status import load_statuses


def ago(days):
    return stamp_of(time.time() - days * DAY)


def rule(rule_id, **fields):
    usual = {"version": 1, "status": "active", "condition": f"doing {rule_id}", "action": f"mind {rule_id}"}
    return {"rule_id": rule_id, **usual, **fields}


def lines(*rules):
    return "".join((each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)) + "\n" for each in rules)


def put(repo, *rules):
    repo.write({RULES_FILE: lines(*rules)})


def happened(repo, days_ago=0, event="feedback", session="s_1", **payload):
    record = {"ts": ago(days_ago), "session_id": session, "event": event, "payload": payload}
    append_json_line(repo.project.state_dir / "events" / f"{record['ts'][:10]}.jsonl", record)


def answer(repo, *args):
    """A command's JSON, without the cost of a process."""
    with chdir(repo.root):
        done = CliRunner().invoke(cockpit, [*args, "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def rule_statuses(repo):
    return load_statuses(repo.project).by_id


def statuses(repo):
    return {rule_id: each.status for rule_id, each in rule_statuses(repo).items()}


def change(repo, verb, *args, **options):
    editor = Editor(repo.project)
    edit = getattr(editor, verb)(*args, **options)
    editor.save(edit)
    return edit


def add(repo, team="team", **fields):
    return change(
        repo, "add", {"condition": "listing orders", "action": "pass a page size"} | fields, team
    ).rule.rule_id
