"""A tiny test runner that writes a JUnit report, so that the demo needs nothing installed."""

import runpy
import sys
import traceback
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path.cwd()))
suite = ElementTree.Element("testsuite")


def attempt(path, name, function):
    case = ElementTree.SubElement(suite, "testcase", classname=path.as_posix(), name=name, file=path.as_posix())
    try:
        return case, function()
    except Exception as error:
        message = str(error) or traceback.extract_tb(error.__traceback__)[-1].line
        ElementTree.SubElement(case, "failure", message=message).text = traceback.format_exc(limit=-1)
        print("FAILED", path, name)
        return case, None


for file in sorted(Path("tests").glob("test_*.py")):
    loading, names = attempt(file, file.as_posix(), lambda file=file: runpy.run_path(str(file)))
    if names:
        suite.remove(loading)
        for test in [name for name in names if name.startswith("test_")]:
            attempt(file, test, names[test])

ElementTree.ElementTree(suite).write(sys.argv[1])
sys.exit(suite.find("testcase/failure") is not None)
