"""Whether a sentence of an instruction file tells the agent what to do, or only describes. English and Chinese."""

import re

_CODE = re.compile(r"(`+).+?\1")
_DEMAND = re.compile(
    r"(?i)\b(?:must|shall|should(?:n['’]t)?|never|(?<!not )always|do not|don['’]t|avoid|prefer(?:red)?"
    r"|forbidden|prohibited|banned|mandatory|(?:not|only) allowed|(?:is|are) required|needs? to|ha(?:ve|s) to|may not"
    r"|ensure|make sure|be sure|please|instead of)\b(?!-)|[❌🚫⛔]"
    r"|必须|必須|禁止|严禁|不得|不要|不准|不许|不允许|不应|不能|不可(?![变用见])|务必|(?<![响对相适反供效感回])应(?![用答对])|推荐使用|避免|勿|一律|优先(?!级)"
    r"|确保|只能|只允许|尽量|始终|统一[用使走放由通]|(?<![申邀])请(?!求)|(?<![无所按])需(?![求])|(?<![无必])须"
)
_VERBS = """
    accept access achieve add adhere aim align allow annotate answer apply ask assert assign assume attach await batch
    be begin bind break bump cache call capture cast catch centralize change check choose cite clarify clean close
    co-locate colocate combine comment commit compare compose configure confirm consider consult convert copy cover
    create declare decouple default defer define delegate delete deprecate derive describe design destructure disable
    discuss do document double-check drop edit emit employ enable encapsulate encode end enforce escape explain export
    expose extend extract fail fall favor favour fetch find fix flag focus follow format gate generate give group
    guard handle hash hide hold honor identify ignore implement import include indent inherit initialize inject inline
    inspect install isolate keep label leave let leverage limit lint list load localize lock log look maintain make
    mark mask match measure memoize mention merge minimize mirror mock model modify monitor move name normalize omit
    open optimize organize pair parse pass pick pin place plan prefix prepare preserve prevent prioritize propagate
    propose protect provide pull push put raise re-run read rebase record redact reduce refactor refer reference
    refuse regenerate register reject rely remember remove rename render replace reply report represent reproduce
    require reserve reset resolve respect respond restart restrict retry return reuse revert review rewrite run
    sanitize save say scope search send separate set share show sign simplify skip solve sort specify split squash
    stage start state stay stick stop store strive structure stub suggest summarize switch sync tag take tell test
    think throw track translate treat trust try understand update upgrade use utilize validate verify wait watch wrap
    write
"""
_IMPERATIVES = frozenset(_VERBS.split())
# Where a verb may open a command: a sentence, or what follows a label or a condition.
_OPENING = re.compile(r"(?<=[.!?;:])\s+|\s[-–—→]\s+|[。；：！]")
_CONDITION = re.compile(r"(?i)(?:when(?:ever)?|if|before|after|for|in|on|to|unless|once|where|while)\b.*?,\s+")
_FIRST_WORDS = re.compile(r"(?i)[^\w`]*+(?:(?:only|also|then|first|just|\w{4,}ly) )?([a-z-]+)(?: |:$)(\w*)")
# After one of these, the first word was a noun: "Tests are", "Cache is".
_AFTER_A_NOUN = frozenset(["is", "are", "was", "has", "have", "of", "uses", "runs", "lives", "contains"])
# Before one of these, a word that has no ending and is no small word is a verb: "Annotate every function".
_DETERMINERS = frozenset(["the", "a", "an", "all", "any", "every", "each", "your"])
_NO_VERB = re.compile(
    r".*(?:s|ing|ed|ly)|.{1,3}|when|while|with|from|after|before|once|where|what|then|that|into|over|under|about"
    r"|since|because|inside|within|without|through|during|until|only|also|just|both|here|there|note|like|today"
)
_LABEL = re.compile(r"^(?!Use |Follow |Keep )[^\s:]+(?: [^\s:]+){1,2}: (?=[A-Z`])")
_CHINESE_COMMAND = re.compile(
    r"(?:^|，)\W{0,4}(?:使用|采用|遵[循守]|保持|先|不[用写做加改在]|用(?![户于例途来])|[把将]|每[个次]|别)|时，"
)
_RULES_TITLE = re.compile(
    r"(?i)\b(?:rules?|conventions?|guidelines?|standards?|style|principles?|practices|constraints|requirements|naming"
    r"|polic(?:y|ies)|guardrails|invariants|boundaries|checklist|anti-?patterns|etiquette|non-negotiables?|do['’]?s"
    r"|don['’]?ts)\b|规[范则]|約束|约[束定]|原则|要求|准则|红线|禁忌|命名|风格|注意事项|最佳实践"
)
_REFERENCE = re.compile(r"[^\w`]*+`[`\s,/、]*+(?:$|[-–—:：(（→#])|[^\w/]*+[\w.-]*+/\S*\s*(?:$|[-–—:：])")
_ENGLISH = re.compile(r"(?i)\b(?:the|and|with|of|to|is|are|when|from|use)\b")
_OTHER_SCRIPT = re.compile("[\u0370-\u1fff\uac00-\ud7af]")
_HAN, _KANA = re.compile("[\u3400-\u9fff]"), re.compile("[\u3040-\u30ff]")


def demands(text: str) -> bool:
    """Whether it holds a word such as "must" or "never"."""
    return bool(_DEMAND.search(_prose(text)))


def directs(text: str) -> bool:
    """Whether it demands, or has the form of a command."""
    if is_reference(text):
        return demands(text)
    return demands(text) or any(map(_is_command, _OPENING.split(_without_label(_prose(text)))))


def names_rules(title: str) -> bool:
    """Whether a heading or a lead-in says that rules follow."""
    return bool(_RULES_TITLE.search(_prose(title))) or demands(title) or title.strip(" :✅").lower() == "do"


def is_reference(text: str) -> bool:
    """A command or a path, and what it is."""
    return bool(_REFERENCE.match(_prose(text)))


def length_in_words(text: str) -> int:
    return len(_HAN.sub(" ", _prose(text)).split()) + len(_HAN.findall(text)) // 2


def is_known_language(text: str) -> bool:
    prose = _prose(text)
    han, count = len(_HAN.findall(prose)), sum(word[0].isalpha() for word in prose.split())
    if han > count // 4:
        return len(_KANA.findall(prose)) < han // 4
    if len(_OTHER_SCRIPT.findall(prose)) > count // 2:
        return False
    return count < 40 or len(_ENGLISH.findall(prose)) > count // 40


def _prose(text: str) -> str:
    return _CODE.sub("`", text)


def _without_label(text: str) -> str:
    """The label in "State Management: Redux" commands nothing, though "Use tabs: `x`" does."""
    label = _LABEL.match(text)
    return text[label.end() :] if label and label[0].istitle() else text


def _is_command(clause: str) -> bool:
    condition = _CONDITION.match(clause)
    for part in (clause, clause[condition.end() :]) if condition else (clause,):
        if first := _FIRST_WORDS.match(part):
            verb, after = first[1].lower(), first[2]
            is_listed = verb in _IMPERATIVES and after not in _AFTER_A_NOUN and length_in_words(clause) > 1
            if is_listed or (after in _DETERMINERS and not _NO_VERB.fullmatch(verb)) or first[1] in ("No", "NO"):
                return True
    return bool(_CHINESE_COMMAND.search(clause))
