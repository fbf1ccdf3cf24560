"""What a column's name says about it."""

import re

#: Whose records a table holds. A column that numbers these is an identifier at any size.
_CASES = {"patient", "subject", "participant", "student", "record", "case", "person", "customer"}
_CASES |= {"user", "sample", "encounter", "row", "serial", "respondent", "pupil", "account"}
_CASES |= {"pat", "pt", "subj", "usubj", "study", "nhs", "roll", "client", "member"}
_NUMBERING = {"id", "no", "nr", "nbr", "num", "number", "nummer"}
_ID = {"id", "uuid", "guid", "mrn", "ssn", "nisn", "identifier", "rowid", "barcode", "accession"}
_ALONE = {"id", "mrn", "pid", "seqn", "upn", "index", "idx", "email", "phone", "name", "surname"}
_ALONE |= {"lastname", "fullname"}
#: What a numbered column may name without identifying anybody (`ward_id`, `diagnosis_id`).
_THINGS = {"type", "category", "source", "status", "diagnosis", "disposition", "ward", "unit"}
_THINGS |= {"department", "drug", "procedure", "product", "item", "course", "region", "country"}
_THINGS |= {"race", "reason", "code", "visit", "room", "bed", "week", "day"}

#: Names of targets that also turn up, with another meaning, in honest columns (`class_size`).
_GENERIC = {"class", "label", "target", "y", "outcome", "type", "status", "result", "group"}
_GENERIC |= {"category", "grade", "response", "level", "state", "quality", "risk", "score"}
_DERIVED = {"code", "coded", "id", "name", "label", "text", "num", "numeric", "int", "raw", "copy"}
_DERIVED |= {"confidence", "gold", "prob", "probability", "pred", "predicted", "true", "final"}
_DERIVED |= {"binary", "bin", "flag", "encoded", "str", "desc", "description", "date", "reason"}
_DERIVED |= {"cause", "time", "days", "months", "score", "is", "has", "actual", "confirmed"}
#: Words that put a column before the outcome, or about someone else.
_EARLIER = {"prior", "previous", "prev", "past", "history", "hx", "baseline", "pre", "before"}
_EARLIER |= {"family", "pedigree", "mother", "father", "parent", "parental", "initial", "lag"}
_EARLIER |= {"bl", "last", "screening", "maternal", "paternal", "earlier"}


def words(name: str) -> list[str]:
    """
    >>> words("PatientID_2"), words("on thyroxine")
    (['patient', 'id', '2'], ['on', 'thyroxine'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def id_likeness(name: str) -> int:
    """2 if the name says that the column identifies cases, 1 if it may, and otherwise 0.

    >>> [id_likeness(n) for n in ("NHS number", "Patientennummer", "tweet_id", "ward_id", "acid")]
    [2, 2, 1, 0, 0]
    """
    parts = words(name)
    joined = "".join(parts)
    if not parts or _THINGS.intersection(parts):
        return 0
    rests = [joined.removeprefix(case) for case in _CASES if joined.startswith(case)]
    if joined in _ALONE or _NUMBERING.union(["code", "key", "name"]).intersection(rests):
        return 2
    if joined.startswith(("patient", "student")) and joined.endswith(("id", "nummer", "number")):
        return 2
    numbered = joined in _CASES or (len(parts) > 1 and parts[-1] in _NUMBERING)
    return int(numbered or parts[0] == "unnamed" or not _ID.isdisjoint(parts[:1] + parts[-1:]))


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
    if starts[0] and _DERIVED.isdisjoint(rest):
        return False  # A qualifier in front makes another thing: gestational diabetes.
    if len(other) == 1 and (other[0] in _GENERIC or len(other[0]) < 3):
        return _DERIVED.issuperset(rest)
    period = any(re.fullmatch(r"(s|t|y|sem|term|week|year|visit)\d+", word) for word in rest)
    return not period and _EARLIER.isdisjoint(rest)
