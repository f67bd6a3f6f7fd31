"""Read the tests of JavaScript, TypeScript, Go and Rust from their brackets."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from cockpit.evidence.inspection.cases import CHECKING_NAME, Skip, WrittenTest
from cockpit.evidence.inspection.file_edits import FileEdits
from cockpit.evidence.inspection.functions import Function, functions_of
from cockpit.evidence.inspection.problems import ALWAYS_TRUE, ASSERTION_CAUGHT, UNREACHABLE, Problem
from cockpit.evidence.inspection.source_file import SourceFile, squeeze

_JS_TEST = re.compile(
    r"(?:(?<![\w$.])|(?<=\bt\.)|(?<=Deno\.))(?P<prefix>[xf]?)(?P<word>it|test|specify|describe|suite|context)"
    r"(?P<modifiers>(?:\.(?:skip|only|todo|failing|fails|fixme|concurrent|serial|each|for|skipIf|runIf|describe)){0,4})\("
)
_JS_OPTION = re.compile(r"\b(?P<word>skip|todo|only)\s*:\s*(?P<value>(?!false\b)[^\s,}][^,}]{0,200})")
_JS_IMPORT = re.compile(r"""\b(?:import|const)\b([^;'"()]{1,400})(?:from\s{0,9}|require\()['"](\.[^'"\n]{0,200})['"]""")
_SKIP_CALL = re.compile(r"\b(?:t|b|tb|ctx|context|this|test|T\(\))\.(?:skip|todo|Skip|Skipf|SkipNow)\(")
_CALL = re.compile(r"(?<![\w$])(?P<name>[\w$]++(?:(?:\.|::)[\w$]++){0,6}!?)(?:(?:::)?<[^()\n;]{0,200}>)?\(")
_FAILS = {
    "javascript": re.compile(
        r"\bthrow\b|\.should\b|\b(?:done|reject)\((?!\))|[(,] ?(?:done|reject)\)(?! ?(?:=>|\{))"
        r"|\b(?:get|find)(?:All)?By[A-Z]|\b(?:expectTypeOf|expectType|assertType)\b|\bsatisfies\b|\bExpect<"
    ),
    "go": re.compile(
        r"\.(?:Error|Fatal)f?\((?!\))|\.Fail(?:Now)?\(|\bpanic\("
        r"|(?<!\.True)(?<!\.Equal)[(,]\s{0,40}tb?\s{0,9}[,)]"
        r"|\bt: +t\b|\.Run\([^\n{]{1,200}\)$",
        re.MULTILINE,
    ),
    "rust": re.compile(
        r"\.(?:unwrap|unwrap_err|expect|expect_err)\(|\?[;.)\s]|\bErr\("
        r"|\b(?!(?:e?print|e?println|dbg|vec|format|assert\w{0,9}|todo)!)\w++!\s?[(\[{]"
    ),
}
_TAP_ASSERTION = re.compile(r"t\.(?!(?:log|diagnostic|skip|todo|end|pass|test|mock|after|before|timeout)\b)")
_PLAIN_ASSERTION = re.compile(
    r"expect|(?:t\.)?assert(?:\.(?:ok|(?:deep)?(?:[sS]trict)?[eE]qual))?|t\.(?:is|true|ok|equal|deepEqual)"
    r"|(?:debug_)?assert(?:_eq)?!|(?:assert|require)\.(?:True|Equal)"
)
_MATCHER = re.compile(r"\s*(?P<chain>(?:\.\w+\s*)+)(?P<call>\()?")
_CONSTANT = re.compile(r"""(?:true|false|null|nil|undefined|"[^"$]*"|[\d.+*/%()<>=!&|_-])++""")
_OR_TRUE = re.compile(r"\|\|\s*true\s*$|^true\s*\|\|")
_NEVER = re.compile(r"\b(?:if|while) ?\(? ?(?:false|0)(?: ?&&[^{\n]{0,200}?)? ?\)? ?(\{)?(?<=[{) ])(?![ ]*[=<>!|.\d])")
_RUST_ATTRIBUTES = re.compile(r"(?:#\[(?:[^\[\]]|\[[^\[\]]{0,200}\]){1,400}+\]\s*+)++(?:pub )?(?:async )?(?:fn )?")
_MAX_HELPER_DEPTH = 3


def brace_cases(listing: SourceFile, edits: FileEdits) -> Iterator[WrittenTest]:
    reader = _Reader(listing, edits)
    return {"go": reader.go, "rust": reader.rust}.get(listing.language or "", reader.javascript)()


class _Reader:
    def __init__(self, listing: SourceFile, edits: FileEdits) -> None:
        self.listing, self.code, self.edits = listing, listing.code, edits
        self._helpers: dict[str, bool] = {}

    def javascript(self) -> Iterator[WrittenTest]:
        for head in _JS_TEST.finditer(self.code):
            words, opening = {head["prefix"], *head["modifiers"].split(".")}, head.end() - 1
            condition = ""
            if words & {"each", "for", "skipIf", "runIf"}:
                condition = "".join(self.listing.arguments(opening)) if words & {"skipIf", "runIf"} else ""
                opening = self.listing.closing(opening) + 1
            arguments = self.listing.arguments(opening)
            if not arguments or not (arguments[1:] or "todo" in words):
                continue
            case = WrittenTest(arguments[0].strip("'\"`")[:200], self.listing.line_at(head.start()))
            case.skips = list(_js_skips(case.line, words, condition, arguments))
            end = self.listing.closing(opening)
            body = re.compile(r"=>\s*\{?|\bfunction\b[^{]{0,200}\{").search(self.code, opening, end)
            if body and head["word"] in ("it", "test", "specify") and "describe" not in words:
                self._read(case, body.end(), end)
            else:
                case.can_fail = True
            yield case

    def go(self) -> Iterator[WrittenTest]:
        file = WrittenTest(PurePosixPath(self.listing.path).name, 1, can_fail=True)
        if tag := re.search(r"(?m)^//(?:go:build| \+build) ignore$", self.listing.text):
            file.skips.append(Skip(self.listing.line_at(tag.start()), "ignore"))
        yield file
        for function in self._functions:
            if function.name.startswith("Test") and "testing.T" in function.parameters:
                yield self._test(function)

    def rust(self) -> Iterator[WrittenTest]:
        functions = {function.head: function for function in self._functions}
        for attributes in _RUST_ATTRIBUTES.finditer(self.code):
            function = functions.get(attributes.end())
            if function and re.search(r"#\[(?:\w+::)?(?:test|rstest)\b", attributes[0]):
                case = self._test(function)
                case.can_fail |= "should_panic" in attributes[0]
                for mark in re.finditer(r"#\[(?:ignore|cfg\(any\(\)\)|(cfg_attr\(.*\bignore\b))", attributes[0]):
                    line = self.listing.line_at(attributes.start() + mark.start())
                    case.skips.append(Skip(line, mark[0], mark[1] is not None))
                yield case

    @cached_property
    def _functions(self) -> list[Function]:
        return list(functions_of(self.listing))

    @cached_property
    def _by_name(self) -> dict[str, Function]:
        return {function.name: function for function in self._functions}

    @cached_property
    def _test_imports(self) -> set[str]:
        """The names that come from other files of test code."""
        folder, names = PurePosixPath(self.listing.path).parent, set()
        for imported, source in _JS_IMPORT.findall(self.listing.without_comments):
            parts: list[str] = []
            for part in (folder / source).parts:
                parts = parts[:-1] if part == ".." else [*parts, part]
            stem = re.sub(r"\.[cm]?[jt]s$", "", "/".join(parts))
            if any(path.startswith((f"{stem}.", f"{stem}/index.")) for path in self.edits.test_files):
                names.update(re.findall(r"[\w$]+", imported))
        if self.listing.language == "rust":
            uses = re.findall(r"\buse (?:crate::|super::)?(?:common|support|\w*util|\w*helper)[^;]{0,400}", self.code)
            names.update(re.findall(r"\w+", " ".join(uses)), ("common", "support"))
        return names

    def _test(self, function: Function) -> WrittenTest:
        case = WrittenTest(function.name, self.listing.line_at(function.head))
        self._read(case, function.start, function.end)
        return case

    def _read(self, case: WrittenTest, start: int, end: int, depth: int = 0) -> None:
        listing = self.listing
        defeats = list(self._defeats(start, end))[:50]

        def defeat_at(offset: int) -> Problem | None:
            return next((problem for first, last, problem in defeats if first <= offset < last), None)

        for skip in _SKIP_CALL.finditer(self.code, start, end):
            line = listing.line_at(skip.start())
            guard = re.findall(
                r"\bif\b[^{\n]{1,200}", listing.without_comments[listing.lines_before(skip.start(), 1) : skip.start()]
            )
            case.skips.append(Skip(line, squeeze("".join(guard)), self._is_conditional(start, skip.start())))
        failures = _FAILS[listing.language or ""].finditer(self.code, start, end)
        case.can_fail |= any(not defeat_at(failure.start()) for failure in failures)
        for call in _CALL.finditer(self.code, start, end):
            self._call(case, call, defeat_at(call.start()), depth)
        remarks = listing.comments(listing.lines_before(start, 2), end)
        case.can_fail |= "@ts-expect-error" in remarks
        if depth == 0 and _CALL.search(self.code, start, end):
            case.excuse_if_it_only_runs(remarks)

    def _call(self, case: WrittenTest, call: re.Match[str], defeat: Problem | None, depth: int) -> None:
        name, line = call["name"], self.listing.line_at(call.start())
        if _PLAIN_ASSERTION.fullmatch(name) and name not in self._by_name:
            operands = self._operands(name, call.end() - 1)
            is_repeat = len(operands) == 2 and len(set(operands)) == 1 and not case.is_about_sameness
            if operands[:1] == ["false"] and len(operands) == 1:
                case.can_fail |= defeat is None
            elif operands and _OR_TRUE.search(operands[0]):
                case.defeated.append((ALWAYS_TRUE, line))
            elif (is_repeat and "new" not in operands[0]) or all(map(_CONSTANT.fullmatch, operands)):
                case.hollow.append(line)
            elif defeat:
                case.defeated.append((defeat, line))
            else:
                case.can_fail = True
        elif not defeat and not case.can_fail:
            case.can_fail = self._may_assert(name, depth)

    def _operands(self, name: str, opening: int) -> list[str]:
        """What an assertion compares; nothing for an `expect` that lacks its matcher."""
        operands = [argument for argument in self.listing.arguments(opening) if argument != "t"]
        if name == "expect":
            matcher = _MATCHER.match(self.code, self.listing.closing(opening) + 1)
            if not matcher or (not matcher["call"] and re.search(r"\.to[A-Z]", matcher["chain"])):
                return []
            expected = self.listing.arguments(matcher.end() - 1)[:1] if matcher["call"] else []
            operands = operands[:1] + expected
        else:
            operands = operands[: 2 if re.search(r"(?i)equal|_eq|\.is$", name) else 1]
        return [squeeze(operand) for operand in operands]

    def _may_assert(self, name: str, depth: int) -> bool:
        parts = re.split(r"\.|::", name.removesuffix("!"))
        if helper := self._by_name.get(parts[-1] if parts[0] in ("self", "this", "s") else name):
            if helper.name not in self._helpers:
                self._helpers[helper.name] = depth >= _MAX_HELPER_DEPTH
                if depth < _MAX_HELPER_DEPTH:
                    case = WrittenTest(helper.name, 1)
                    self._read(case, helper.start, helper.end, depth + 1)
                    self._helpers[helper.name] = case.can_fail
            return self._helpers[helper.name]
        is_tap = self.listing.language == "javascript" and _TAP_ASSERTION.match(name)
        return bool(is_tap) or any(map(CHECKING_NAME.search, parts)) or parts[0] in self._test_imports

    def _is_conditional(self, start: int, offset: int) -> bool:
        line = self.code[max(start, self.listing.lines_before(offset, 0)) : offset]
        before = self.code[max(start, offset - 200) : offset]
        if re.search(r"\bif ?\(?true\)? ?\{?\s*$", before):
            return False
        return self.listing.depth(start, offset) > 0 or bool(re.search(r"\bif\b|&&|\|\|", line))

    def _defeats(self, start: int, end: int) -> Iterator[tuple[int, int, Problem]]:
        """The stretches of a body in which an assertion has no effect."""
        listing, code = self.listing, self.code
        for leave in re.compile(r"(?:^|(?<=[{;]))[ \t]{0,80}+return(?: Ok\(\(\)\))?(?:;|$)", re.M).finditer(
            code, start, end
        ):
            is_braceless_branch = re.search(r"(?:\)|else)\s*$", code[max(start, leave.start() - 80) : leave.start()])
            if listing.depth(start, leave.start()) == 0 and not (
                is_braceless_branch and self._follows_if(leave.start())
            ):
                yield leave.end(), end, UNREACHABLE
        for never in _NEVER.finditer(code, start, end):
            last = listing.closing(never.end() - 1) if never[1] else listing.end_of_line(never.end())
            yield never.end(), last, UNREACHABLE
        for attempt in re.compile(r"\btry\s*\{").finditer(code, start, end):
            last = listing.closing(attempt.end() - 1)
            if handler := re.compile(r"\s*catch\s*(?:\([^()]{0,80}\)\s*)?\{").match(code, last + 1):
                handling = code[handler.end() : listing.closing(handler.end() - 1)]
                if not re.sub(r"console\.\w+\(.*|return\b|[\s;]", "", handling):
                    yield attempt.end(), last, ASSERTION_CAUGHT

    def _follows_if(self, offset: int) -> bool:
        previous = self.listing.lines_before(offset, 1)
        return re.compile(r"\b(?:if|else)\b").search(self.code, previous, offset) is not None


def _js_skips(line: int, words: set[str], condition: str, arguments: list[str]) -> Iterator[Skip]:
    if words & {"f", "only"}:
        yield Skip(line, "only", is_focus=True)
    if marks := words & {"x", "skip", "todo", "failing", "fails", "fixme"}:
        yield Skip(line, min(marks))
    if condition:
        yield Skip(
            line,
            f"{min(words & {'skipIf', 'runIf'})} {squeeze(condition)}",
            not _CONSTANT.fullmatch(squeeze(condition)),
        )
    for options in (argument for argument in arguments[1:] if argument.startswith("{")):
        for option in _JS_OPTION.finditer(options):
            value = squeeze(option["value"])
            yield Skip(line, option["word"] + value, not _CONSTANT.fullmatch(value), option["word"] == "only")
