"""What labels and values mean. Structure finds stories and criteria in any language; these words settle ties."""

import re
import unicodedata
from enum import Enum
from functools import lru_cache


class Meaning(Enum):
    """Each value is a pattern for a whole folded label. The first that fits wins."""

    CRITERIA = (
        r"(?:\w+ )?acceptance(?: (?:criteri\w+|tests?|scenarios?|checks?|conditions?|checklist))(?: .*)?|acceptance"
        r"|acs?|criteri\w+|crit[eéè]ri?\w+ .*(?:ac+ep?t|aceit|accett)\w+|(?:akzeptanz|abnahme|acceptatie|acceptans)\w+"
        r"|.{0,4}(?:验收|驗收|接受标准|接受標準|受け?入れ?(?:基準|条件))(?:标准|標準|条件|條件|场景|清单|要求|准则|点)?"
        r"|(?:수용|인수|수락|승인) ?(?:기준|조건)|при[её]м\w+ критери\w+|критери\w+ при\w+"
        r"|kryteria akceptacji|kabul kriter\w+|tiêu chí (?:chấp nhận|nghiệm thu)"
    )
    DONE_WHEN = (
        r"definition of done|dod|done (?:when|criteria|means)|(?:success|exit|completion) criteria|verif(?:y|ication)"
        r"|完成(?:标准|条件|定义)|完了条件|완료 (?:기준|조건)"
    )
    ID = r"(?:(?:user )?story |task )?id|编号"
    TITLE = r"title|name|标题|名称|t[ií]tulo|titre|titel|tytuł|タイトル|제목|название"
    PRIORITY = r"prio|priorit\w+|priorida\w+|priorytet|优先级|優先[級度]|우선 ?순위|приоритет"
    DEPENDS = (
        r"depend(?:s|s on|s upon|ency|encies|encias?|ências?|e de)|dépend(?:ances?| de)|deps|blocked by"
        r"|prerequisites?|requires|after|(?:前置)?(?:依赖|依賴)(?:于|项|关系)?|前置(?:条件|任务|故事)?"
        r"|依存(?:関係)?|의존성|зависимости|зависит от|abhängig\w+(?: von)?"
    )
    PATHS = (
        r"(?:(?:affected|changed|modified|touched|target|impacted|allowed|new|test) )?(?:files?|paths)"
        r"(?: (?:affected|changed|modified|touched|impacted|in scope))?|scope|touches"
        r"|files? to (?:\w+ )?(?:or |and )?(?:modify|change|create|touch|edit|update|add|delete)"
        r"|(?:涉及|修改|改动|变更|影响|新增)的?文件|文件(?:范围|列表|清单)?|fichiers(?: (?:impactés|modifiés))?|файлы"
    )
    STATUS = r"status|state|statut|estado|状态|狀態|ステータス|상태|статус"
    KIND = r"type|kind|category|labels?|tags?|类型|類型"
    BRANCH = r"(?:git |feature |working )?branch(?: ?name)?|分支(?:名称?)?"
    NON_GOALS = (
        r"non ?goals?(?: .*)?|out of scope(?: .*)?|not in scope|非目[标標].*|不在范围.*|范围之?外|不做.*"
        r"|non objectifs.*|hors (?:périmètre|scope)|не цели.*|вне (?:рамок|скоупа)|fuera de alcance|nicht ziele|비목표"
    )
    GOALS = (
        r"(?:(?:product|project|primary|business|main|final) )?(?:goals?|objectives?)(?: and .*| objectives)?"
        r"|(?:最终|产品|项目)?目[标標]|objectifs?|objetivos?|цел[иь]|ziele?|목표"
    )
    DESCRIPTION = (
        r"descri(?:ption|pción|ção)|(?:user )?story|summary|details?|描述|说明|用户故事|описание|beschreibung|설명"
    )
    WORK = r"(?:implementation |sub ?)?(?:tasks?|steps)(?: subtasks)?|todo|子?任务|步骤"
    ASIDE = (
        r"(?:\w+ )?(?:notes?|considerations|hints|questions|references?|risks?|context|details)|implementation"
        r"|examples?|size|estimate\w*(?: \w+)?|effort|(?:story )?points|owner|assignee|blocks|epic|rationale|why.*"
        r"|links?|(?:related|reference|relevant|key) \w+|as an?|i want(?: to)?|so that"
        r"|(?:技术)?(?:备注|说明|要点)|注意.*|参考.*|风险"
    )


_MEANINGS = [(re.compile(meaning.value), meaning) for meaning in Meaning]
_NUMBERING = re.compile(r"^\W*(?:\d+(?:\.\d+)*[.、)]?\s*|[一二三四五六七八九十]+[、.)]\s*)")
_REMARK = re.compile(r"(?<=\S)\s*\([^()]*\)")
_DONE = re.compile(
    r"(?:done|completed?|pass(?:ed|es)?|finished|closed|implemented|shipped|merged|verified|true|yes)\b"
    r"|完成$|已完成|已?通过|完了|완료|готово|выполнено|terminé|erledigt|completad[oa]|conclu[ií]d[oa]"
)
_PRIORITIES = (
    r"critical|highest|urgent|blocker|最高|紧急",
    r"high|must|高|必须|haute|alta|hoch|высок|높",
    r"med|normal|should|中|moyenne|média|mittel|средн|보통",
    r"low|could|nice|低|basse|baja|baixa|niedrig|низк|낮",
)
_REFACTORING = re.compile(
    r"^\W*(?:refactor|重构|重構|рефактор)|(?:\brefactor(?:ing)?|重构|重構)\s*(?:$|[)\]:—–(]|- )", re.I
)

_PROCEDURE = re.compile(
    r"(?:git )?commit(?: (?:the |all |your )?(?:changes|work|it|this)| (?:and|with) .*| task .*)?"
    r"|(?:re ?)?run (?:\w+ ){0,4}(?:tests?|suite|lint\w*|build|type ?check\w*|pytest|it)"
    r"(?: (?:again|to (?:verify|confirm|see|make sure|check)|and (?:verify|confirm|see|watch|fix)|must|expect\w*) ?.*)?"
    r"|(?:verify|confirm|ensure|make sure|watch) (?:that )?(?:(?:all|the|new|existing) )*(?:tests?|it|they)"
    r" (?:now |still )?(?:fails?|pass(?:es)?)(?: .*)?|提交(?:代码|更改)?|运行测试.*"
)

STORY_WORD = re.compile(
    r"(?:us|hu|user ?story|story|historia(?: de usuario)?|história(?: de usuário)?|histoire|история)(?: .*)?"
    r"|.*(?:故事|ストーリー|스토리)"
)
STORIES_HEADING = re.compile(r"\b(?:stories|story|histori\w+|histór\w+|истори\w+)\b|故事|ストーリー|스토리")
NOT_A_STORY = re.compile(
    r"n?fr|ac|sc|tc|sm|oq|q|r|g|ng|adr|ep|e|m|v|p|pr|epic|phase|stage|step|week|day|month|sprint|milestone|wave|tier|part"
    r"|level|layer|option|risk|goal|question|version|release|section|chapter|appendix|scenario|example|persona|priority"
    r"|spec|prd|rfc|decision|round|flow|journey|第|阶段|步骤|方案|场景|里程碑|этап|фаза|fase"
)
NARRATIVE = re.compile(r"\bas an?\b.{1,200}\bi (?:want|need|can|would)|作为.{1,80}我(?:希望|想|需要)", re.I | re.S)


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Lower-case words alone: no numbering, remark in brackets, markup, emoji or punctuation."""
    text = _REMARK.sub("", _NUMBERING.sub("", unicodedata.normalize("NFKC", text[:200])))
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


@lru_cache(maxsize=4096)
def meaning_of(label: str) -> Meaning | None:
    """A label in two languages, such as `目标 (Goals)` or `Goals / 目标`, is known by either."""
    spellings = dict.fromkeys(map(fold, (label, *re.split(r"[(（)）]| / ", label[:200]))))
    # Two names in one script are a name and a remark: `Log in (status)` is no status.
    if len({text.isascii() for text in spellings if text}) == 1:
        spellings = dict.fromkeys(map(fold, (label, label.partition(" / ")[0])))
    return next((meaning for text in spellings for words, meaning in _MEANINGS if words.fullmatch(text)), None)


def says_done(value: str) -> bool:
    words = fold(value)
    return bool(_DONE.match(words)) or (not words and any(sign in value for sign in "✅✔✓☑"))


def priority_of(value: str) -> int | None:
    """`2`, `P2` and `medium` are all 2."""
    if number := re.match(r"[\W_]*?p?(-?\d{1,9})", unicodedata.normalize("NFKC", value), re.I):
        return int(number[1])
    return next((rank for rank, words in enumerate(_PRIORITIES) if re.match(words, fold(value))), None)


def is_procedure(step: str) -> bool:
    """Whether a step only says to commit or to run the checks. cockpit does both itself, and no diff can show them."""
    return bool(_PROCEDURE.fullmatch(fold(re.sub(r"`[^`]*`", "", step[:300]))))


def is_refactoring(*titles_or_kinds: str) -> bool:
    return any(_REFACTORING.search(unicodedata.normalize("NFKC", text)) for text in titles_or_kinds)
