"""Put beside a copy as `sitecustomize.py`, so that every Python started in the copy loads it first.

It turns an editable install from the checkout to the copy, also in an environment that was not copied, and writes down
where the changed files were really read from. It runs in the project's Python, which may be old, and so imports nothing
of cockpit.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys


class ImportProbe:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.copy, *self.checkouts = self.read("places")
        differing = self.read("differing")
        self.differing = set(differing)
        # As an installed copy names them: without `src/` or the like, but with their package.
        self.installed = {
            "/".join(parts[start:])
            for parts in (path.split("/") for path in differing if path.endswith(".py"))
            for start in range(len(parts) - 1)
            if not os.path.exists(os.path.join(self.copy, *parts[:start], "__init__.py"))
        }
        self.seen: set[str] = set()
        self.asking: set[str] = set()

    def read(self, name: str) -> list[str]:
        with open(os.path.join(self.folder, name), "rb") as file:
            return os.fsdecode(file.read()).split("\0")[:-1]

    def twin(self, path: str) -> str:
        """The copy's counterpart of a path in the checkout. A shared folder is its own counterpart."""
        real = os.path.realpath(path)
        for checkout in () if (real + "/").startswith(self.copy + "/") else self.checkouts:
            if (real + "/").startswith(checkout + "/") and "/site-packages/" not in real + "/":
                twin = self.copy + real[len(checkout) :]
                return path if os.path.realpath(twin) == real else twin
        return path

    def find_spec(self, name: str, path: list[str] | None = None, target: None = None) -> object:
        """Editable installs that bring a finder of their own are not on `sys.path`."""
        if name in self.asking:  # each finder is asked in turn, this one too, and some ask the rest again
            return None
        self.asking.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self.asking.discard(name)
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        twin = spec.origin if "/site-packages/" in spec.origin else self.twin(spec.origin)
        if twin == spec.origin:
            return spec
        if not os.path.exists(twin):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return importlib.util.spec_from_file_location(name, twin)

    def on_audit_event(self, event: str, arguments: tuple[object, ...]) -> None:
        if event != "exec":
            return
        path = getattr(arguments[0], "co_filename", "")
        if path.partition("/site-packages/")[2] in self.installed:
            self.record("installed")
        for root, word in [(checkout, "elsewhere") for checkout in self.checkouts] + [(self.copy, "copy")]:
            if path.startswith(root + "/") and path[len(root) + 1 :] in self.differing:
                self.record(word)

    def record(self, word: str) -> None:
        if word not in self.seen:
            self.seen.add(word)
            os.close(os.open(os.path.join(self.folder, word), os.O_CREAT | os.O_WRONLY))

    def install(self) -> None:
        sys.path[:] = [self.twin(entry) if os.path.isabs(entry) else entry for entry in sys.path]
        sys.meta_path.insert(0, self)  # type: ignore[arg-type]
        sys.addaudithook(self.on_audit_event)
        rest = [entry for entry in sys.path if entry != self.folder]
        displaced = importlib.machinery.PathFinder.find_spec("sitecustomize", rest)
        if displaced and displaced.loader:
            displaced.loader.exec_module(importlib.util.module_from_spec(displaced))


if __name__ == "sitecustomize":
    # Compiled again with no file name, or coverage.py would count the probe's lines among the project's.
    with open(__file__, "rb") as source:
        exec(compile(source.read(), "<cockpit>", "exec"), {"__name__": "cockpit_probe", "__file__": __file__})
elif __name__ == "cockpit_probe":
    ImportProbe(os.path.dirname(__file__)).install()
