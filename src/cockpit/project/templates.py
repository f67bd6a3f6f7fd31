"""The files that ship with cockpit, and a project's overrides of them."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import language, tr
from cockpit.project.paths import OVERRIDES_DIR, Project

if TYPE_CHECKING:
    import jinja2


def bundled(folder: str) -> Path:
    """`styles` or `templates`: inside the package in a wheel, at the top of the source in an editable install."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder


def find_template(project: Project, name: str) -> Path | None:
    """`name` under the project's overrides, else under `templates/`; in each, the current language's first."""
    roots = (project.root / OVERRIDES_DIR, bundled("templates"))
    candidates = (root / folder / name for root in roots for folder in (language(), "", "en"))
    return next((path for path in candidates if path.is_file()), None)


def render(project: Project, name: str, /, **values: object) -> str:
    """Fill in a Jinja template. The values are data: nothing in them is evaluated."""
    import jinja2.sandbox  # here, since most commands render nothing

    def load(name: str) -> tuple[str, str, None] | None:
        path = find_template(project, name)
        return (read_document(path).text, str(path), None) if path else None

    environment = jinja2.sandbox.SandboxedEnvironment(
        loader=jinja2.FunctionLoader(load),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        bytecode_cache=_compiled(),
    )
    try:
        return environment.get_template(name).render(values)
    except (jinja2.TemplateError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        file = getattr(error, "filename", None) or find_template(project, name) or name
        raise CockpitError(tr("bad template: {cause}", cause=error), file, getattr(error, "lineno", None)) from None


@cache
def _compiled() -> "jinja2.BytecodeCache":
    """Compiling a prompt takes far longer than filling it in. Jinja compiles it again when its text has changed."""
    import jinja2

    return jinja2.MemcachedBytecodeCache(_CompiledTemplates())


class _CompiledTemplates:
    def __init__(self) -> None:
        self._kept: dict[str, bytes] = {}

    def get(self, key: str) -> bytes:
        return self._kept.get(key, b"")

    def set(self, key: str, value: bytes, timeout: int | None = None) -> None:
        self._kept[key] = value
