"""Whether a request, in English or Chinese, asks for a fix."""

import re

_DEFECT = re.compile(r"(?i)\b(fix|bug|crash\w*|broken|regression)\b|修复|崩溃|报错|缺陷")


def names_a_defect(title: str) -> bool:
    return bool(_DEFECT.search(title))
