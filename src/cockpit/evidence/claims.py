"""Three rules for what an agent writes: counts match, lists are complete, and files said to be written are there."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from cockpit.base.messages import tr, translatable
from cockpit.base.path_patterns import matches
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.examination import EvidenceSource
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.git.changes import Change
from cockpit.languages import all_paths, any_suffix
from cockpit.project.finding_kinds import FindingKind, Severity

FINAL_MESSAGE = "final message"

_MAX_CHARS = 200_000
_MAX_LINE = 2000
_MAX_FINDINGS_OF_A_KIND = 5
_USEFUL_WHEN_EMPTY = all_paths(lambda each: each.may_be_empty)

_ENGLISH_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_CHINESE_DIGITS = "零一二三四五六七八九"
_NUMBER = re.compile(
    rf"(?<![\w.,/#:$+~-])(?P<english>\d{{1,3}}|{'|'.join(_ENGLISH_NUMBERS)}) "
    r"(?P<noun>(?:[a-z-]+ ){0,2}?[a-z]+(?:s|ia))\b"
    r"|(?<![第每\d.A-Za-z-])(?<![第每] )"
    r"(?P<chinese>\d{1,3}|[一二三四五六七八九]?十[一二三四五六七八九]?|[二两三四五六七八九]) ?[个项条处点份种]"
    r"(?P<thing>.{0,6})"
    r"|[(（](?:共 ?)?(?P<total>\d{1,3}) ?[个项条]?[)）][:\s]*$",
    re.IGNORECASE | re.ASCII,
)
_MEASURE = re.compile(
    r"(?i)\b(?:(?:milli)?seconds|ms|minutes|hours|days|times|lines|bytes|spaces|is|was|has|as|this)\b"
)
_A_SELECTION = re.compile(
    r"(?i)\b(?:includ\w+|such as|e\.g|for example|examples?|notabl\w+|highlights?|main|key|among"
    r"|of (?:which|them|these)"
    r"|cover\w*|at least|more than|over|about|up to|pass\w*|fail\w*|ran|green)\b"
    r"|例如|比如|其中|主要|包括|至少|覆盖|通过|约"
)
_COUNT_ENDS_THE_LEAD = re.compile(
    r"(?i)(?:\W|如下|\b(?:were|was|are|have|has|been|in total|total|as follows|below"
    r"|remain\w*|will|to|be|needs?|changes?|add|modify|create|edit|\w+ed|made|found|written)\b)*"
)
_WHERE = re.compile(r"(?i) (?:in|to) (?!the following|these)[^ ]+(?: [^ ]+)?(?<!s):?")
_BEFORE_A_COUNT = re.compile(
    r"(?i)(?:^|[^\w\s]|\b(?:\w+ed|made|found|wrote|adds|has|have|are|were|the|these|following|all|with|in|across))\s*$"
)
_SUBTOTAL = re.compile(r"\((\d{1,3})\b|(?<![\w.-])(\d{1,3}) ?(?:[a-z]|[个项条])")
_FILES = re.compile(r"(?i)\bfiles?\b|文件")
_OPEN_END = re.compile(
    r"(?i)(?:(?<![/\w])etc\b(?![/\w-]|\.\w)\.?|\bet cetera|\band so (?:on|forth)"
    r"|\band (?:(?:many|several|\d+) )?(?:more|others)"
    r"(?: files)?(?=\W*$))(?=\s*(?:$|[^\w\s]))|\betc\.(?= )"
    r"|(?<![幂相平对同高中初上下劣优均不恒稍坐久苦静在再要需请先])等等?(?:(?=\s*(?:$|[。，；：）.,;:)]))|(?=(?:[多若]干?个?|相关|其他)?(?:文件|模块)))"
)
_ONLY_AN_OPEN_END = re.compile(
    r"(?i)[(. …]*(?:\.\.\.|…|etc|and so on|and (?:\w+ )?(?:more|others)(?: files)?|等等?|其他)[). …。]*"
)
_ILLUSTRATES = re.compile(r"(?i)\b(?:e\.g|such as|like|for example)\b|例如|比如|诸如|[(（]如")
_PATH = re.compile(
    r"`(?P<quoted>[^`\n]{1,200})`|(?<![A-Za-z0-9_/.:@~$<{*-])(?P<plain>[A-Za-z0-9_.][A-Za-z0-9_./-]{0,200}\.[A-Za-z]{1,5})(?![A-Za-z0-9_/(*-])"
)
_FILE_NAME = re.compile(
    r"(?![/~-]|\.\./)[^*?<>{}$=(),|:\"']+"
    rf"(?:{any_suffix()}|\.(?:md|rst|txt|json|ya?ml|toml|ini|cfg|html|s?css|sql|vue|svelte|csv|xml|lock|proto))"
)
_PRODUCT_NAME = re.compile(r"(?i)(?:node|next|nuxt|vue|react|three|chart|d3|express|nest|alpine|ember|day|moment)\.js")
_WROTE = r"(?:created|wrote|written|rewrote|added|updated|modified|edited|changed|saved|generated|implemented|extended)"
_WROTE_IT = re.compile(
    rf"(?i)(?:^\W*|\b(?:I|we)(?:'ve| have)? |, |\band )(?:(?:also|then|just) )?{_WROTE}:? "
    r"(?:(?:an?|the|new|empty|test|files?|module|script|both):? ){0,4}$"
    r"|(?:^|[已我并和也还又]|已经)(?:创建|新建|新增|添加|写入|编写|生成|修改|更新)[了到]?(?:新|测试)?(?:文件)?[:：]? ?$"
)
_WROTE_INTO = re.compile(
    r"(?i)(?:^\W*|\b(?:I|we)(?:'ve| have)? )(?:also )?(?:added|wrote|written|saved|implemented|created) "
    r"(?:(?!\b(?:that|which|so|when|as|like|from|using|by|to|in|with|of|references?|links?|support|story|US-\d+|spec|requirements?|criteria|plan|task|described)\b)[^,;(]){0,80}"
    r"\b(?:to|in|into|at) $|已?(?:写入|保存)[到至在] ?$"
)
_WAS_WRITTEN = re.compile(
    rf"(?i) (?:was|has been|have been|were) {_WROTE}\b(?! (?:by|in|before|earlier))| ?已(?:创建|写入|生成|更新|修改)"
)
# In "added `config.json` support" the name only describes.
_DESCRIBES = re.compile(r"(?:'s)? (?:support|handling|parsing|loading|export|output|generation|to §?`?\.?git)| ?的")
_CHINESE_INTO = re.compile(r" ?(?:文件)?[中里](?:新增|添加|实现|加入|补充|编写)了")
_JOINED = re.compile(r"(?: ?\([^()]{0,80}\))?(?:,? and |, | ?[、和与及] ?)")
_LIST_OF_WRITTEN = re.compile(
    rf"(?i)\W*(?:(?:I|we)(?:'ve| have)? )?(?:(?:\w+ )?files? (?:I |were )?{_WROTE}(?:(?:/| or | and )\w+)?"
    rf"|(?:{_WROTE}|new)"
    r"(?: (?:the following |these |\w+ )?(?:new )?files?)?)(?: \(\d+\))?\W*"
    r"|\W*已?(?:新增|创建|修改|变更|改动|更新)[了的]?(?:以下|如下)?(?: ?\w{1,3} ?个)?文件(?:列表|清单)?(?:如下)?\W*"
)
_NOT_A_CLAIM = re.compile(
    r"(?i)\b(?:not|no|never|nothing|would|will|should|could|if|unless|once|previous\w*|earlier|already|temporar\w+|scratch"
    r"|remov\w+|delet\w+|revert\w*|renam\w+|moved?|unchanged|untouched|runtime|(?:git)?ignored)\b|n't"
    r"|[未没不将无]|如果|计划|需要|建议|之前|临时|删除|撤销|还原|重命名|运行时"
)

_RULES = {
    FindingKind.COUNT_MISMATCH: (
        translatable("A stated count is the number of the items listed."),
        translatable("List every item, or correct the count."),
    ),
    FindingKind.INCOMPLETE_LIST: (
        translatable("A list of files or items names every one of them."),
        translatable("Name the remaining items, or end the list where it is complete."),
    ),
    FindingKind.FILE_NOT_WRITTEN: (
        translatable("A file said to be written exists, is not empty and is part of the change."),
        translatable("Write the file, or correct what you say about it."),
    ),
}


class _Line(NamedTuple):
    """A line of prose, and the list or table that it introduces."""

    number: int
    text: str
    is_heading: bool
    lead: str
    """For the first line of a list item, what introduced the list."""
    items: SyntaxTreeNode | None


class _Breach(NamedTuple):
    kind: FindingKind
    line: _Line
    message: str
    is_certain: bool


class ClaimsSource(EvidenceSource):
    def gather(self) -> Judgement:
        return Judgement(findings=check_claims(self.terms.final_message, source=FINAL_MESSAGE, change=self.change))


def check_claims(text: str, *, source: str, change: Change | None = None) -> list[Finding]:
    """`source` is the artifact's name, or `FINAL_MESSAGE`. Without `change`, written files are not looked for."""
    if not text.strip():
        return []
    root = SyntaxTreeNode(MarkdownIt("commonmark").enable("table").disable("inline").parse(text[:_MAX_CHARS]))
    lines = list(_prose(root, ""))
    rules = [_wrong_counts(lines), _open_lists(lines), _missing_files(lines, change) if change else iter(())]
    breaches = [breach for rule in rules for breach in islice(rule, _MAX_FINDINGS_OF_A_KIND)]
    return [
        Finding(
            kind=breach.kind,
            severity=Severity.FAULT if breach.is_certain else Severity.DOUBT,
            message=breach.message,
            file=source,
            line=breach.line.number,
            evidence=one_line(mask(breach.line.text), 300),
            expected=tr(_RULES[breach.kind][0]),
            suggestion=tr(_RULES[breach.kind][1]),
            content=f"{mask(breach.line.text)} {re.findall('`.*?`', breach.message)}",
        )
        for breach in breaches
    ]


def _prose(parent: SyntaxTreeNode, lead: str) -> Iterator[_Line]:
    """Code blocks and quotations are not the writer's own words."""
    previous = ""
    for node, following in zip(parent.children, [*parent.children[1:], None], strict=False):
        if node.type in ("paragraph", "heading", "td") and node.children:
            texts = [line.strip().replace("**", "")[:_MAX_LINE] for line in node.children[0].content.split("\n")]
            items = following if following and following.type in ("bullet_list", "ordered_list", "table") else None
            first, is_heading = (node.map or parent.map or (0,))[0] + 1, node.type == "heading"
            for index, text in enumerate(texts):
                is_first, is_last = index == 0 and node is parent.children[0], index == len(texts) - 1
                yield _Line(first + index, text, is_heading, lead if is_first else "", items if is_last else None)
            previous = texts[-1]
        elif node.type != "blockquote":
            yield from _prose(node, previous if node.type.endswith("list") or node.type == "table" else lead)
            previous = ""


def _last_sentence(text: str) -> str:
    return re.split(r"(?<=[.!?;]) (?=[A-Z`\d])|[。；！]", text)[-1]


def _without_quotes(text: str) -> str:
    """With stand-ins of the same length for code spans and quotations."""
    return re.sub(r'`[^`]*`|"[^"]*"|“[^“”]*”|「[^「」]*」', lambda match: "§" * len(match[0]), text)


def _paths(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    for match in _PATH.finditer(text):
        path = re.sub(r"(?::\d+(?:-\d+)?|::.*)$", "", match["quoted"] or match["plain"]).removeprefix("./")
        is_command = " " in path and ("/" not in path.partition(" ")[0] or "." in path.partition(" ")[0])
        if _FILE_NAME.fullmatch(path) and not is_command and not _PRODUCT_NAME.fullmatch(path) and "..." not in path:
            yield path, match


def _wrong_counts(lines: list[_Line]) -> Iterator[_Breach]:
    for line in lines:
        lead, colon, rest = _last_sentence(line.text).replace("：", ": ").partition(": ")
        counts = list(_NUMBER.finditer(_without_quotes(lead)))
        if len(counts) != 1 or _MEASURE.search(counts[0]["noun"] or "") or _A_SELECTION.search(lead):
            continue
        count = counts[0]
        stated = _number(count["english"] or count["chinese"] or count["total"])
        about_files = bool(_FILES.search(count["noun"] or count["thing"] or (lead if count["total"] else "")))
        after = re.sub(r"\(.*?\)", "", lead[count.end() :])
        is_label = count["english"] and not _BEFORE_A_COUNT.search(lead[: count.start()])
        if is_label or not (_COUNT_ENDS_THE_LEAD.fullmatch(after) or _WHERE.fullmatch(after)):
            continue
        if rest.strip():
            readings = _inline_readings(rest, about_files)
        else:
            introduces = colon or lead.endswith(":") or line.is_heading or count["total"]
            readings = _readings(line.items, about_files) if line.items and introduces else []
        if readings and stated not in readings:
            message = tr("It says {stated}, and lists {listed}.", stated=stated, listed=readings[0])
            yield _Breach(FindingKind.COUNT_MISMATCH, line, message, about_files and len(set(readings)) == 1)


def _number(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word.lower() in _ENGLISH_NUMBERS:
        return _ENGLISH_NUMBERS.index(word.lower()) + 2
    tens, ten, units = word.replace("两", "二").rpartition("十")
    return (10 * _CHINESE_DIGITS.index(tens or "一") if ten else 0) + _CHINESE_DIGITS.index(units or "零")


def _inline_readings(text: str, about_files: bool) -> list[int]:
    """Only a run of names is counted: in a sentence, commas do more than divide items."""
    plain = re.sub(r"\([^()]*\)|（[^（）]*）", "", text)
    parts = [part.strip(" .") for part in re.split(r",? and |[,、，和]", _without_quotes(plain)) if part.strip(" .")]
    if not all(re.fullmatch(r"[§\w./-]+", part) for part in parts) or _OPEN_END.search(plain):
        return []
    if about_files:
        return [len(parts)] if len(list(_paths(plain))) == len(parts) else []
    return [len(parts)] if len(parts) > 1 else []


def _readings(items: SyntaxTreeNode, about_files: bool) -> list[int]:
    """Every number that a fair reader could count in a list: items, sub-items, or the names in them."""
    rows = [row for part in items.children[1:] for row in part.children] if items.type == "table" else items.children
    texts = [" ".join(node.content for node in row.walk() if node.type == "inline")[:_MAX_LINE] for row in rows]
    nested = [sum(node.type == "list_item" for node in row.walk(include_self=False)) for row in rows]
    readings = [len(rows), sum(max(count, 1) for count in nested)]
    if about_files:
        return [*readings, len({path for text in texts for path, _ in _paths(text)}) or len(rows)]
    subtotals = map(_SUBTOTAL.search, map(_without_quotes, texts))
    return [
        *readings,
        sum(int(match[1] or match[2]) if match else 1 for match in subtotals),
        sum(max(text.count("`") // 2, 1) for text in texts),
        sum(len(re.split(r", | and |[、/]", _without_quotes(text))) for text in texts),
    ]


def _open_lists(lines: list[_Line]) -> Iterator[_Breach]:
    for line in lines:
        is_item = _FILES.search(line.lead) and _ONLY_AN_OPEN_END.fullmatch(line.text)
        for words in [line.text] if is_item else islice(_open_ends(line), 1):
            message = tr("A list is left open with “{words}”.", words=words)
            yield _Breach(FindingKind.INCOMPLETE_LIST, line, message, True)


def _open_ends(line: _Line) -> Iterator[str]:
    """The words that leave a list of files open. Examples and ordinary prose make no claim to be complete."""
    for end in islice(_OPEN_END.finditer(_without_quotes(line.text)), _MAX_FINDINGS_OF_A_KIND):
        before = _last_sentence(line.text[: end.start()])
        aside = re.search(r"[(（][^()（）]*$", before)
        listed = aside[0] if aside else before
        files = [match for _, match in _paths(listed)]
        if files and not listed[files[-1].end() :].strip(" ,，、") and not _ILLUSTRATES.search(listed):
            yield end[0]


def _missing_files(lines: list[_Line], change: Change) -> Iterator[_Breach]:
    claims = {path: line for line in reversed(lines) for path in _said_to_be_written(line)}
    undone = (line.text for line in lines if re.search(r"(?i)\b(?:removed|deleted|reverted)\b|删除|撤销", line.text))
    for path in {path for text in undone for path, _ in _paths(text)} & claims.keys():
        del claims[path]
    existing = change.git.files(change.tree) if claims else []
    for path, line in sorted(claims.items(), key=lambda claim: claim[1].number):
        ending = f"/{path}"
        changed = [file for file in change.files if any(f"/{name}".endswith(ending) for name in file.paths)]
        shown = one_line(path)
        if changed:
            is_blank = all(file.new and file.new.text is not None and not file.new.text.strip() for file in changed)
            is_meant = matches(_USEFUL_WHEN_EMPTY, path) or re.search(r"(?i)empty|空", line.text)
            if is_blank and not is_meant:
                message = tr("`{path}` is said to be written, but is empty.", path=shown)
                yield _Breach(FindingKind.FILE_NOT_WRITTEN, line, message, True)
        elif any(f"/{name}".endswith(ending) for name in existing):
            message = tr("`{path}` is said to be written, but is not in the change.", path=shown)
            yield _Breach(FindingKind.FILE_NOT_WRITTEN, line, message, False)
        elif not change.git.answer("--literal-pathspecs", "ls-files", "--others", "--", path):  # nor ignored
            message = tr("`{path}` is said to be written, but does not exist.", path=shown)
            yield _Breach(FindingKind.FILE_NOT_WRITTEN, line, message, "/" in path)


def _said_to_be_written(line: _Line) -> Iterator[str]:
    for index, sentence in enumerate(re.split(r"(?<=[.!?;]) (?=[A-Z])|[。；，]", line.text)):
        if _NOT_A_CLAIM.search(_PATH.sub("", sentence)):
            continue
        claimed_up_to = None
        for path, match in _paths(sentence):
            before, after = sentence[: match.start()].removesuffix("["), sentence[match.end() :]
            is_listed = index == 0 and not before.strip() and _LIST_OF_WRITTEN.fullmatch(_last_sentence(line.lead))
            is_claimed = (
                is_listed
                or _WROTE_IT.search(before[-200:])
                or _WROTE_INTO.search(before[-200:])
                or (before.rstrip().endswith((":", "：")) and _LIST_OF_WRITTEN.fullmatch(before))
                or (not before.strip() and _WAS_WRITTEN.match(after))
                or (before.rstrip().endswith("在") and _CHINESE_INTO.match(after))
                or (claimed_up_to is not None and _JOINED.fullmatch(sentence, claimed_up_to, match.start()))
            )
            claimed_up_to = match.end() if is_claimed and not _DESCRIBES.match(after) else None
            if claimed_up_to:
                yield path
