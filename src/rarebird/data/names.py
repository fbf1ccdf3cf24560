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

#: Beside the target's name, these words say that a column records the outcome (`stroke_date`).
_RECORDS = {"code", "coded", "id", "name", "label", "text", "num", "numeric", "int", "raw", "copy"}
_RECORDS |= {"confidence", "gold", "prob", "probability", "pred", "predicted", "true", "final"}
_RECORDS |= {"binary", "bin", "flag", "encoded", "str", "desc", "description", "date", "reason"}
_RECORDS |= {"cause", "time", "days", "months", "is", "has", "actual", "confirmed", "dt", "yn"}
#: These say so only beside a specific name. `class_type` and `grade_year` may be honest.
_DETAILS = {"type", "subtype", "kind", "status", "event", "onset", "diagnosis", "diagnosed", "dx"}
_DETAILS |= {"year", "years", "month", "day", "datetime", "timestamp", "outcome", "category"}
_LINKING = {"of", "to", "at", "the", "for", "until", "first", "primary", "main"}
#: Names of targets that also turn up, with another meaning, in honest columns (`class_size`).
_GENERIC = {"class", "label", "target", "y", "outcome", "type", "status", "result", "group"}
_GENERIC |= {"category", "grade", "response", "level", "state", "quality", "risk", "score"}
#: Words that put a column before the outcome, or about someone else.
_EARLIER = {"prior", "previous", "prev", "past", "history", "hx", "baseline", "pre", "before"}
_EARLIER |= {"family", "pedigree", "mother", "father", "parent", "parental", "initial", "lag"}
_EARLIER |= {"bl", "last", "screening", "maternal", "paternal", "earlier", "since", "ago"}

_PEOPLE = {"name", "names", "surname", "lastname", "firstname", "forename", "fullname", "kin"}
_PEOPLE |= {"doctor", "dr", "physician", "nurse", "clinician", "gp", "surgeon", "consultant"}
_PEOPLE |= {"therapist", "midwife", "radiologist", "pathologist", "provider", "practitioner"}
_PEOPLE |= {"teacher", "tutor", "advisor", "adviser", "supervisor", "manager", "author", "rater"}
_PEOPLE |= {
    "interviewer",
    "operator",
    "reviewer",
    "examiner",
    "assessor",
    "staff",
    "owner",
    "carer",
}
_PEOPLE |= {
    "email",
    "phone",
    "address",
    "username",
    "initials",
    "signature",
    "arzt",
    "nom",
    "nombre",
}
_PEOPLE |= {"behandler", "ärztin", "vorname", "nachname", "medico", "médico", "médecin", "apellido"}
_PEOPLE |= {"prénom", "nome", "cognome", "nama", "dokter", "enfermera", "anaesthetist", "coder"}
_WHOSE = {
    "first",
    "last",
    "full",
    "given",
    "family",
    "next",
    "of",
    "attending",
    "referring",
    "lead",
}
_WHOSE |= {"treating", "admitting", "primary", "mother", "father", "parent", "guardian", "spouse"}
_WHOSE |= {"contact", "emergency", "home", "assigned", "responsible", "s", "id", *_CASES}

_TIMES = {"time", "t", "timestamp", "datetime", "date", "epoch", "day", "hour", "minute", "second"}
_TIMES |= {"week", "step", "frame", "cycle", "ts", "period"}
_DURATIONS = {"time", "days", "weeks", "months", "years", "yrs", "duration", "t", "survival"}
_STARTS = {"diagnosis", "dx", "randomisation", "randomization", "enrolment", "enrollment", "entry"}
_STARTS |= {"surgery", "transplant", "inclusion", "start"}
_FOLLOW_UP = re.compile(
    r"follow ?up|\bfup?\b|fu(time|days|months|years)|censor"
    r"|\bsurv(ival)? ?(time|days|months|years)"
    r"|\b(os|pfs|dfs|rfs|efs) (time|days|months|years)|\btte\b|lenfol|person (years|time)"
    r"|\b(time|days|months|years) to (event|death|relapse|recurrence|progression|failure)"
    r"|(event|obs|observation) ?time|^time$|last (contact|seen|known|news|alive)"
)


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


def _beside(name: str, source: str) -> list[str] | None:
    """The other words of `name`, if it has those of `source` and does not point to the past."""
    own, other = words(name), words(source)
    starts = [i for i in range(len(own)) if own[i : i + len(other)] == other]
    if not other or not starts:
        return None
    rest = own[: starts[0]] + own[starts[0] + len(other) :]
    period = any(re.fullmatch(r"(s|t|y|sem|term|week|year|visit)\d+", word) for word in rest)
    return None if period or not _EARLIER.isdisjoint(rest) else rest


def named_after(name: str, source: str) -> bool:
    """Whether `name` is `source` with more words. That is only a hint that it comes from it.

    >>> named_after("stroke_volume", "stroke"), named_after("prior_stroke", "stroke")
    (True, False)
    """
    return _beside(name, source) is not None


def records_outcome(name: str, source: str) -> bool:
    """Whether `name` is `source` with words which say that it records the same outcome.

    >>> [records_outcome(n, "stroke") for n in ("date_of_stroke", "stroke_type", "stroke_volume")]
    [True, True, False]
    """
    if (rest := _beside(name, source)) is None:
        return False
    generic = len(other := words(source)) == 1 and (other[0] in _GENERIC or len(other[0]) < 3)
    return (_RECORDS if generic else _RECORDS | _DETAILS).issuperset(set(rest) - _LINKING)


def names_people(name: str) -> bool:
    """Whether the name says that the column holds people's names or contact details.

    >>> [names_people(n) for n in ("next_of_kin", "entered by", "drug_name", "doctor_visits")]
    [True, True, False, False]
    """
    parts = [word.rstrip("0123456789") for word in words(name) if not word.isdigit()]
    about_people = not _PEOPLE.isdisjoint(parts) and (_PEOPLE | _WHOSE).issuperset(parts)
    return about_people or (len(parts) > 1 and parts[-1] == "by")


def names_a_time(name: str) -> bool:
    """Whether a column of numbers is called something like `hour` or `time_step`."""
    return not _TIMES.isdisjoint(words(name))


def follow_up_likeness(name: str, target: str) -> int:
    """2 if the name says that the column is follow-up time, 1 if it may, and otherwise 0.

    It is -1 if the name says that the time had passed before the start.

    >>> [follow_up_likeness(n, "rel") for n in ("fu_days", "days", "edrel", "days_since_visit")]
    [2, 1, 1, -1]
    """
    parts, outcome = words(name), "".join(words(target))
    if not (_EARLIER - {"last", "since"}).isdisjoint(parts) or "age" in parts:
        return -1
    if "since" in parts:
        return -1 if _STARTS.isdisjoint(parts) else 1
    if _FOLLOW_UP.search(" ".join(parts)):
        return 2
    # `months_employed` says what else it counts, and `edrel` is the target with a few letters more.
    bare = bool(parts) and (_DURATIONS | _LINKING | {"in", *words(target)}).issuperset(parts)
    joined = "".join(parts)
    return int(
        bare or (len(outcome) >= 3 and outcome in joined and len(joined) <= len(outcome) + 4)
    )
