"""Read YAML into a model, with errors that name the line and suggest the right key."""

import difflib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr

if TYPE_CHECKING:
    from yaml import Node

KeyPath = Sequence[str | int]
Model = TypeVar("Model", bound=BaseModel)

MAX_DEPTH = 50
MAX_VALUES = 100_000


class YamlSection(BaseModel):
    """A mapping that people write: an unknown key is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _choices_in_any_case(cls, value: object, info: ValidationInfo) -> object:
        kind = cls.model_fields[info.field_name or ""].annotation
        return lowered(value) if Literal in map(get_origin, (kind, *get_args(kind))) else value


def lowered(value: object) -> object:
    """A word, or a list of words, in small letters."""
    if isinstance(value, list):
        return list(map(lowered, value))
    return value.lower() if isinstance(value, str) else value


class Misplaced(ValueError):
    """Raised by a model's validator to blame a key below the model."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


def parse_yaml(text: str, name: str, model: type[Model]) -> Model:
    import yaml  # here, so that a reader of a journal loads the settings' types without it

    try:
        root = yaml.compose(text, yaml.SafeLoader)
        _check_shape(root, name)
        data = yaml.safe_load(text)
    except RecursionError:
        raise CockpitError(tr("nested deeper than {limit} levels", limit=MAX_DEPTH), name) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # all but the first: a misused `!!tag`
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise CockpitError(tr("not valid YAML: {cause}", cause=cause), name, mark.line + 1 if mark else 1) from None
    if not isinstance(data, dict | None):
        raise CockpitError(tr("expected `key: value` lines, with a plain colon and a space"), name, 1)
    try:
        return model.model_validate(data or {})
    except ValidationError as error:
        # A misspelt key also makes the right one missing; report the misspelling.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        place, message = _explain(dict(problem), model)
        raise CockpitError(message, name, _line_of(root, place)) from None


def suggestion(word: str, known: Sequence[str]) -> str:
    """Suggest the word of `known` that is most like `word`, or else list them all."""
    if close := difflib.get_close_matches(word.lower(), known, n=1):
        return tr("did you mean `{name}`?", name=close[0])
    return tr("known: {names}", names=", ".join(known))


def _check_shape(root: "Node | None", name: str) -> None:
    """Refuse what YAML would take silently: a key given twice, and aliases that multiply without end."""
    import yaml

    pending, count = [(root, 0)] if root else [], 0
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise RecursionError
        if (count := count + 1) > MAX_VALUES:
            raise CockpitError(tr("more than {limit} values", limit=MAX_VALUES), name)
        if isinstance(node, yaml.SequenceNode):
            pending += [(child, depth + 1) for child in node.value]
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, child in node.value:
                if str(key.value) in seen:
                    raise CockpitError(tr("`{key}` is given twice", key=key.value), name, key.start_mark.line + 1)
                seen.add(str(key.value))
                pending.append((child, depth + 1))


def _explain(problem: dict[str, Any], model: type[BaseModel]) -> tuple[KeyPath, str]:
    place, cause = problem["loc"], problem.get("ctx", {}).get("error")
    path = ".".join(map(str, place))
    if problem["type"] == "extra_forbidden":
        hint = suggestion(str(place[-1]), _keys_at(model, place[:-1]))
        return place, tr("unknown key `{key}`; {hint}", key=place[-1], hint=hint)
    if problem["type"] == "missing":
        return place, tr("`{key}` is missing", key=path)
    if isinstance(cause, Misplaced):
        return (*place, *cause.place), str(cause)
    cause = cause or problem["msg"]
    return place, tr("`{key}` cannot be {value!r}: {cause}", key=path, value=problem["input"], cause=cause)


def _keys_at(model: type[BaseModel], place: KeyPath) -> list[str]:
    annotation: Any = model
    for step in place:
        fields = getattr(annotation, "model_fields", None)
        annotation = fields[step].annotation if fields else get_args(annotation)[get_origin(annotation) is dict]
    return list(annotation.model_fields)


def _line_of(node: "Node | None", place: KeyPath) -> int:
    import yaml

    line = 0
    for step in place:
        if isinstance(node, yaml.SequenceNode):
            children = {str(index): (child, child) for index, child in enumerate(node.value)}
        else:
            children = {str(pair[0].value): pair for pair in node.value} if isinstance(node, yaml.MappingNode) else {}
        if str(step) not in children:
            break
        key, node = children[str(step)]
        line = key.start_mark.line
    return line + 1
