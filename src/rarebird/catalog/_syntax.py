"""Splitting the text of a step or a recipe, outside any brackets."""

import re

from rarebird.errors import RarebirdError

_DEEPEST = 8
#: A plus that joins two methods, unlike the one in 1e+3.
PLUS = r"\+(?!\d)"


def split_outside(text: str, separator: str) -> list[str]:
    """
    >>> split_outside("svm:c=1e+3 + (smote + knn)", PLUS)
    ['svm:c=1e+3', '(smote + knn)']
    """
    parts, depth, start = [], 0, 0
    for mark in re.finditer(rf"[()]|{separator}", text):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if not 0 <= depth <= _DEEPEST:
            break
        if not depth and mark[0] != ")":
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    if depth:
        raise RarebirdError(f"The brackets in {text[:200]!r} do not pair up, or nest too deeply.")
    return [*parts, text[start:].strip()]


def unbracket(text: str) -> str:
    """
    >>> unbracket(" (smote + knn)"), unbracket("(svm)+(knn)")
    ('smote + knn', '(svm)+(knn)')
    """
    text = text.strip()
    whole = text.startswith("(") and text.endswith(")") and len(split_outside(text, "[^()]")) == 1
    return unbracket(text[1:-1]) if whole else text
