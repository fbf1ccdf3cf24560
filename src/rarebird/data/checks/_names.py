"""What a column's name says about it."""

import re

_ID = {"id", "uuid", "guid", "mrn", "ssn", "nisn", "identifier", "rowid", "barcode", "accession"}
_CASES = {"patient", "subject", "participant", "student", "record", "case", "person", "customer"}
_CASES |= {"user", "sample", "encounter", "row", "serial", "respondent", "pupil", "account"}
_NUMBERING = {"no", "nr", "nbr", "num", "number", "code", "key", "name", "id"}
_ALONE = {"index", "idx", "no", "nr", "name", "email", "phone", "pid", "ptid", "subjid", "usubjid"}

#: Names of targets that also turn up, with another meaning, in honest columns (`class_size`).
_GENERIC = {"class", "label", "target", "y", "outcome", "type", "status", "result", "group"}
_GENERIC |= {"category", "grade", "response", "level", "state", "quality", "risk", "score"}
_DERIVED = {"code", "coded", "id", "name", "label", "text", "num", "numeric", "int", "raw", "copy"}
_DERIVED |= {"confidence", "gold", "prob", "probability", "pred", "predicted", "true", "final"}
_DERIVED |= {"binary", "bin", "flag", "encoded", "str", "desc", "description", "date", "reason"}
#: Words that put a column before the outcome, or about someone else.
_EARLIER = {"prior", "previous", "prev", "past", "history", "hx", "baseline", "pre", "before"}
_EARLIER |= {"family", "pedigree", "mother", "father", "parent", "parental", "initial", "lag"}


def words(name: str) -> list[str]:
    """
    >>> words("PatientID_2"), words("on thyroxine")
    (['patient', 'id', '2'], ['on', 'thyroxine'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def sounds_like_id(name: str) -> bool:
    parts = words(name)
    joined = "".join(parts)
    return bool(
        _ID.intersection(parts[:1] + parts[-1:])
        or joined in _ALONE | _CASES
        or parts[:1] == ["unnamed"]
        or any(
            joined.removeprefix(case) in _NUMBERING for case in _CASES if joined.startswith(case)
        )
    )


def named_after(name: str, source: str) -> bool:
    """Whether `name` is `source` with more words, and so probably worked out from it.

    >>> named_after("sentiment_confidence", "sentiment"), named_after("prior_stroke", "stroke")
    (True, False)
    """
    own, other = words(name), words(source)
    starts = [i for i in range(len(own)) if own[i : i + len(other)] == other]
    if not other or not starts:
        return False
    rest = own[: starts[0]] + own[starts[0] + len(other) :]
    if len(other) == 1 and (other[0] in _GENERIC or len(other[0]) < 3):
        return _DERIVED.issuperset(rest)
    period = any(re.fullmatch(r"(s|t|y|sem|term|week|year|visit)\d+", word) for word in rest)
    return not period and _EARLIER.isdisjoint(rest)
