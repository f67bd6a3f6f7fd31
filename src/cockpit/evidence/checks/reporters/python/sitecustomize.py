"""Every Python that a check starts loads this first. Any version must be able to read it, so it has no function."""

import os
import sys

_folder, _this = os.path.dirname(__file__), sys.modules.pop(__name__)
sys.path[:] = [entry for entry in sys.path if entry != _folder]
try:
    __import__(__name__)  # the one that this displaced
except ImportError as _error:
    if __name__ not in str(_error):
        raise
finally:
    sys.modules.setdefault(__name__, _this)
    if sys.version_info >= (3, 7) and "COCKPIT_TEST_RESULTS" in os.environ:
        _file = os.path.join(os.path.dirname(_folder), "python_imports.py")
        with open(_file, "rb") as _source:
            exec(compile(_source.read(), "<cockpit>", "exec"), {"__name__": "_cockpit_reporters", "SOURCE": _file})
