"""Lines that need no proof may still read a name that is not there."""

import pytest

from cockpit.languages.python.undefined_names import undefined_names
from tests.evidence.shops import found
from tests.lines.marked import begin, verify


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("def f(a):\n    return len(a) + b", {"b"}),
        ("import os.path\nfrom a import b as c\ndef f(): return os, c, g, __file__\ndef g(): ...", set()),
        ("class A:\n    B = 1\n    def f(self): return B", {"B"}),
        ("def f():\n    global a\n    a = 1\ndef g(): return a", set()),
        ("def f(a):\n    return [b for b in a], lambda: a", set()),
        ("from __future__ import annotations\ndef f(a: Missing): ...", set()),
        ("def top(a): return a", set()),
        ("from a import *\nb()", set()),
        ("print 'a'", set()),
        ("a = '\\d' + b", {"b"}),
    ],
)
def test_which_names_are_undefined(code, names):
    assert undefined_names(code) == names


@pytest.mark.line_proof
@pytest.mark.parametrize(
    ("old", "name", "verdict"),
    [("'lost'", "days", ("accepted",)), ("'lost'", "dyas", ("held", "no-proof")), ("dyas, 1", "dyas", ("accepted",))],
    ids=["defined", "misspelt", "as before"],
)
def test_untested_logging_must_not_gain_one(repo, old, name, verdict):
    code = "import logging\n\ndef fine(days):\n    return days * 25\n\ndef lose(days):\n    logging.info(%s)\n"
    begin(repo, {"fines.py": code % old})
    judgement = verify(repo, {"fines.py": code % name})
    assert found(judgement) == verdict
    assert all(each.evidence.startswith("fines.py:7  `dyas` is not defined") for each in judgement.findings)


@pytest.mark.line_proof
@pytest.mark.slow
def test_untested_code_that_moves_must_take_its_import_along(repo):
    fine, home = "def fine(days):\n    return days * 25\n", "def home():\n    return os.getcwd()\n"
    begin(repo, {"fines.py": f"import os\n{fine}{home}"})
    judgement = verify(repo, {"fines.py": f"from places import home\n{fine}", "places.py": home})
    assert found(judgement) == ("held", "no-proof")
    assert judgement.findings[0].evidence.startswith("places.py:2  `os` is not defined")
