"""A test that only imports what is new does not try it."""

import pytest

from cockpit.evidence.cross_check.trivial_tests import uses_what_it_imports
from cockpit.languages import read_source
from cockpit.languages.common.source_file import words_in


@pytest.mark.parametrize(
    ("path", "new_code", "test", "tries"),
    [
        ("a_test.go", "import binary; func Late", 'package a\nimport "testing"\nfunc TestA() { Late() }', True),
        ("test_a.py", "from re import sub; def late", "from shop import fine\nassert fine(1) == 2", True),
        ("a.test.js", "const late = require(b)", "const shop = require('./shop')\nshop.fine(1)", True),
        ("test_a.py", "from re import sub; def late", "from shop import fine, late\nassert fine(1) == 2", False),
        ("a.test.js", "const late = require(b)", "const { late } = require('./shop')\nconst a = 1", False),
    ],
)
def test_the_words_of_an_import_are_no_new_names(path, new_code, test, tries):
    assert uses_what_it_imports(read_source(path, test), words_in(new_code), ["lateness"]) is tries


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test.js", "import width from './%s.js';\nimport { %s } from './more.js';\ntest(() => width(1));\n"),
        ("test_a.py", "from shop.%s import width, %s\ndef test_a(): assert width(1)\n"),
    ],
)
def test_a_new_name_counts_as_imported_only_outside_the_imports_path(path, text):
    assert uses_what_it_imports(read_source(path, text % ("index", "old")), {"index"}, ())
    assert not uses_what_it_imports(read_source(path, text % ("old", "index")), {"index"}, ())
