def test_a_mistyped_command_gets_the_right_one(repo):
    done = repo.cockpit("aprove")
    assert (done.returncode, "Did you mean 'approve'?" in done.stderr) == (2, True)


def test_help_cuts_no_sentence(repo):
    for group in ([], ["rules"], ["todo"]):
        listed = repo.cockpit(*group, "--help").stdout.partition("Options:")[2]
        assert "list" in listed.lower() and "..." not in listed


def test_an_open_run_says_that_it_keeps_its_flow_and_agent(shop):
    shop.set_up().run(yes=False)
    options = (["--flow", "fix"], ["--agent", "b"], ["--flow", "quick"])
    assert ["keeps its own" in shop.cockpit("run", *each).stderr for each in options] == [True, True, False]
