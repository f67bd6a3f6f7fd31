"""Ignored files, env values and typed tokens reach no commit, ref or record. Every secret here is made up."""

import pytest

from cockpit.base.secrets import MASK, mask
from cockpit.git.ignored_files import mask_env_values
from cockpit.git.trees import Trees
from cockpit.runs.model.stages import Flow, Stage
from tests.cast import MENDED, PLAN, analysis, design, kinds, verdicts

TOKEN = "ghp_" + "Zk41" * 9
VALUE = "p7Rw2Kq9Xc4Lm8Tz3Vb6"
ENV = {".gitignore": ".env\n", ".env": f"PARTNER={VALUE}\nHOST=db.internal.shop\nMODE=development\n"}


def pushed(shop):
    """All that a mirror gets: names, messages and content."""
    remote = shop.outside / "remote"
    shop.git("init", "-q", "--bare", str(remote))
    shop.git("push", "-q", "--mirror", str(remote))
    return shop.git("-C", str(remote), "for-each-ref") + shop.git("-C", str(remote), "log", "--all", "--stat=200", "-p")


def published(shop):
    return (pushed(shop) + shop.cockpit("events", "--json").stdout + shop.cockpit("report").stdout).lower()


@pytest.mark.parametrize(
    "how", [": > .gitignore", ": > .gitignore; git add -A; git commit -qm all", "git add -f .env; git commit -qm env"]
)
@pytest.mark.slow
def test_a_file_that_was_ignored_is_in_no_commit_and_no_prompt(shop, how):
    shop.set_up(ENV | {".env": "a word or two\n"}, roles=["reviewer", "auditor"])
    state = shop.script(implementer=[{"sh": how}]).run()
    shop.cockpit("approve", "--merge")
    assert (shop.state.merged_into, shop.read(".env")) == ("main", "a word or two\n")
    assert "a word or two" not in pushed(shop) + "".join(shop.prompts("reviewer") + shop.prompts("auditor"))
    assert [each.finding.kind for _, each in state.excused()] == (["unignored"] if ".gitignore" in how else [])


def test_with_no_run_an_uncovered_file_is_work_only_once_the_person_adds_it(repo):
    repo.commit(ENV)
    repo.write({".gitignore": ""})
    assert ".env" not in repo.git("ls-tree", Trees(repo.project).snapshot())
    repo.git("add", ".env")
    assert ".env" in repo.git("ls-tree", Trees(repo.project).snapshot())


@pytest.mark.slow
def test_a_pasted_value_is_rejected_and_saved_where_no_push_reaches(shop):
    pasted = {
        "write": {"src/keys.py": f"PARTNER = '{VALUE}'\n", "src/b.py": "B = 1\n"},
        "sh": "git add -A; git commit -qm wip",
    }
    shop.set_up(ENV, attempts=2).script(implementer=[pasted, {"write": {"src/keys.py": "MODE = 'development'\n"}}])
    state = shop.run()
    first = state.stories["US-001"].attempts[0]
    assert (verdicts(state), kinds(first)) == ([("a", "rejected"), ("a", "accepted")], ["secret"])
    assert "PARTNER (.env)" in first.findings[0].message and VALUE.lower() not in published(shop)
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "-q", "--prune=now")
    assert VALUE in shop.git("show", f"{first.worked.ref}:src/keys.py")
    assert shop.cockpit("restore", "US-001/1").returncode == 0 and VALUE in shop.read("src/keys.py")


def test_refs_of_an_earlier_release_lose_their_secrets_and_keep_their_work(repo):
    head = repo.commit()
    tree = Trees(repo.project).with_file(head, "keys.py", TOKEN.encode())
    commit = repo.git("commit-tree", "-p", head, "-m", "cockpit: torn", tree)
    repo.git("update-ref", "refs/cockpit/torn-1", commit)
    (kept,) = repo.json("gc", "--days", "0", "--yes")["kept"]
    repo.git("gc", "-q", "--prune=now")
    assert (TOKEN in repo.git("log", "--all", "-p"), repo.git("show", f"{kept['revision']}:keys.py")) == (False, TOKEN)


def test_what_the_person_types_reaches_the_agent_and_nothing_that_is_published(shop):
    typed = f"deploy with {TOKEN} and password=Hunter2Hunter2 for {VALUE}"
    echo = f"Use {TOKEN}, Hunter2Hunter2 and {VALUE}"
    plan_with_command = design(Approach=echo).replace(
        "Part 1 works", f"{echo} `check: API_TOKEN=dummy1234 sh -c 'test $API_TOKEN = dummy1234'`"
    )
    shop.set_up(ENV).script(analyzer=[{"say": analysis(Risks=echo)}], designer=[{"say": plan_with_command}])
    assert shop.run(typed).stage is Stage.DONE
    assert typed in shop.prompts("analyzer")[0]
    text = published(shop)
    assert [secret for secret in (TOKEN[4:20], "Hunter2", VALUE[:10]) if secret.lower() in text] == []


def test_a_token_in_a_task_stays_in_the_persons_file_alone(shop):
    shop.set_up().script(implementer=[MENDED])
    path = shop.json("todo", "add", f"Rotate {TOKEN}")["tasks"][0]["path"]
    assert shop.run("01", flow=Flow.QUICK).stage is Stage.DONE
    assert TOKEN in shop.read(path.replace("pending", "done")) and TOKEN[4:20].lower() not in published(shop)


def test_a_quote_is_looked_up_before_it_is_masked(shop):
    line = "token = settings.v2_token"
    met = {"number": 1, "met": True, "file": "src/a.py", "quote": line}
    shop.set_up(roles=["reviewer"]).script(
        implementer=[{"write": {"src/a.py": f"{line}\n"}}], reviewer=[{"json": {"criteria": [met]}}]
    )
    state = shop.run(PLAN)
    assert (state.stage, state.stories["US-001"].last.review.criteria[0].evidence) == (
        Stage.DONE,
        f"src/a.py:1  token = {MASK}",
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "export SMTP_PASSWORD='correct horse' # mail\r\n".encode("utf-16")),
        ("web/.env.local", b'\xef\xbb\xbfnot a line\nSMTP_PASS = "correct horse"\n'),
        (".env", "# für Größe ÿ\nAPI_KEY=correct horse\n".encode("cp1252")),
        (".env", b"API_KEY=correct horse\n" + "DEBUG=1\r\n".encode("utf-16")),
        (".env", b"DEBUG=1\n" + "API_KEY=correct horse\r\n".encode("utf-16")),
        (".env", "# 鍵 ＝\nAPI_KEY=correct horse\n".encode("shift_jis")),
        ("secrets/prod.env", b"URL=smtp://me:x@host\nAPI_KEY=correct horse\n"),
    ],
)
def test_env_files_are_read_as_people_save_them(repo, name, content):
    repo.commit({".gitignore": ".env*\nsecrets/\n", "web/app.js": "", name: content})
    mask_env_values(repo.project)
    assert mask("a correct horse here") == f"a {MASK} here"


def test_only_values_that_are_private_are_masked_and_also_when_a_runner_shortens_them(repo):
    more = f"DB_PASSWORD=postgres\nURL=mysql://app:Sw0rdfish@db/shop\nLOCAL=http://localhost:3000\n{ENV['.env']}"
    repo.commit(ENV | {".env": more, "compose.yaml": "image: postgres\n"})
    mask_env_values(repo.project)
    public = "postgres in development at http://localhost:3000"
    assert mask(public) == public
    assert (
        mask(f"Sw0rdfish at db.internal.shop: '{VALUE[:12]}...{VALUE[-11:]}'") == f"{MASK} at {MASK}: '{MASK}...{MASK}'"
    )
