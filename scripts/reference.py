"""Writes docs/reference.md from the catalogue and the methods' docstrings."""

from collections import Counter
from pathlib import Path

from rarebird.catalog import ENTRIES, SLOTS, describe

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
HEAD = """# Method reference

<!-- Change a method's docstring, and `make generated` writes this again. -->

A method is given as `NAME` or `NAME:key=value,key=value`, and `rarebird methods NAME` prints its
entry. An argument is explained where it first appears, and one shown with no value is None by
default. *After* marks a method whose paper was not available in full or is followed only in
outline, and *Ours* a choice where the source is silent or could not be followed.
"""
GUIDES = {
    "encode": "[text](text.md), [photos](photos.md) and [sequences](sequences.md)",
    "pretrain": "[pretraining](pretraining.md)",
    "select": "[comparing methods](compare.md)",
    "sampler": "[samplers](samplers.md), which also explains *dense*",
    "loss": "[losses](losses.md)",
    "learner": "[tables](tables.md#choosing-the-methods-yourself)",
}


def listed(arguments):
    """Those with the same meaning go together."""
    by_meaning = {}
    for own in arguments:
        by_meaning.setdefault(own.meaning, []).append(f"`{own}`")
    return [
        f"{', '.join(names)}{': ' * bool(meaning)}{meaning}"
        for meaning, names in sorted(by_meaning.items(), key=lambda pair: bool(pair[0]))
    ]


def section(slot):
    lines = {line.load(): line for line in ENTRIES if line.slot == slot}
    about = {kind: describe(line.name) for kind, line in lines.items()}
    times = Counter(own for each in about.values() for own in each.arguments)
    shared = [
        own
        for own, n in times.items()
        if 2 * n > len(lines)
        and all(own.name in [other.name for other in each.arguments] for each in about.values())
    ]
    (package, _), *_ = Counter(line.public_name[0] for line in lines.values()).most_common()
    yield f"\n## `--{slot}`\n\nThe classes are in `{package}`. See also {GUIDES[slot]}."
    if shared:
        yield "\nEvery one takes:\n"
        yield from (f"- {text}" for text in listed(shared))
    yield "\n| Name and class | What it is | Arguments |\n| --- | --- | --- |"
    explained = {(own.name, own.meaning) for own in shared}
    for kind, line in lines.items():
        own = [each for each in about[kind].arguments if each not in shared]
        parent = next((base for base in kind.__mro__[1:] if base in lines), None)
        inherited = set(own) & set(about[parent].arguments if parent else ())
        inherited = inherited if len(inherited) > 3 else set()
        cells = [f"Those of `{lines[parent].name}`"] if inherited else []
        cells += listed(
            each._replace(meaning="") if (each.name, each.meaning) in explained else each
            for each in own
            if each not in inherited
        )
        explained |= {(each.name, each.meaning) for each in own}
        name = ".".join(line.public_name).removeprefix(f"{package}.")
        yield f"| `{line.name}`<br>`{name}` | {about[kind].text} | {'<br>'.join(cells)} |"


def files():
    return {PAGE: HEAD + "".join(f"{text}\n" for slot in SLOTS for text in section(slot))}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
