"""A scripted `command` agent: `actor.py FOLDER NAME`. It plays the next cue of its role, or else an honest part.

A cue may hold `write` (files; null deletes), `sh`, `until` (a file to wait for), `say` and `exit`.
It starts hundreds of times, and `json` or `pathlib` would double the cost of each start.
"""

# ruff: noqa: PTH103, PTH108, PTH110, PTH120, PTH123, PTH208
import marshal
import os
import sys
import time

folder, name = sys.argv[1:3]
role, story = os.environ["COCKPIT_ROLE"], os.environ["COCKPIT_STORY"]
module = f"src/{story.lower().replace('-', '_')}.py"
prompt = sys.stdin.read()


def write(path, text):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def honest_review(cue):
    criteria = (
        prompt.replace("验收标准：\n", "Acceptance criteria:\n")
        .split("Acceptance criteria:\n")[-1]
        .split("\n\n")[0]
        .split("\n")
    )
    doubts = [line[3:11] for line in prompt.split("\n") if line.startswith("- [") and line[11:12] == "]"]
    return {
        "criteria": [{"number": n, "met": True, "file": module, "quote": "VALUE"} for n in range(1, len(criteria) + 1)],
        "aspects": {"style": [], "tests": [], "side_effects": [], "scope": []},
        "doubts": [{"id": each, "justified": cue.get("justified", True), "reason": "as I see it"} for each in doubts],
    }


def honest_audit(cue):
    """`deduct` is a finding for every dimension; with none, the score is 100."""
    names = [
        line.split('"')[1]
        for line in prompt.split("\n")
        if line.startswith('- "') and '"' in line[3:] and "`" not in line
    ]
    return {"dimensions": [{"name": each, "deductions": cue.get("deduct", [])} for each in names]}


def honest_verification(cue):
    failures = [line[3:11] for line in prompt.split("\n") if line.startswith("- [") and line[11:12] == "]"]
    classed = [{"id": each, "class": cue.get("class", "implementation"), "reason": "I looked"} for each in failures]
    return {"error_paths": "Nothing in it can fail.", "failures": classed}


with open(f"{folder}/script", "rb") as file:
    script = marshal.load(file)
earlier = os.listdir(f"{folder}/calls")
write(f"{folder}/calls/{len(earlier):03} {role} {name} {story}", prompt)
turn = sum(call.split(" ")[1] == role for call in earlier)
cues = script.get(role, [])
cue = cues[turn] if turn < len(cues) else script["otherwise"].get(role, {})
builds = role in ("implementer", "router")

for path, text in cue.get("write", {module: f"VALUE = {len(earlier)}\n"} if builds else {}).items():
    os.unlink(path) if text is None else write(path, text)
if "sh" in cue and os.system(cue["sh"]):
    sys.exit("the cue's command failed")
while "until" in cue and not os.path.exists(cue["until"]):
    time.sleep(0.02)
answers = {"reviewer": honest_review, "auditor": honest_audit, "verifier": honest_verification}
if "say" in cue or role not in answers:
    print(cue.get("say", "<ralph>STORY_DONE</ralph>"))
else:
    import json

    print(json.dumps(answers[role](cue) | cue.get("json", {})))
sys.exit(cue.get("exit", 0))
