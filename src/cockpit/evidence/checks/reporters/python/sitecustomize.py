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
        # Under a name of its own, since the project's Python has no cockpit, or another.
        _package = sys.modules["_cockpit_reporters"] = type(sys)("_cockpit_reporters")
        _package.__path__ = [os.path.dirname(_folder)]
        __import__("_cockpit_reporters.python_imports")
