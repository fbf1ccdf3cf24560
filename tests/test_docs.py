import re
import runpy
from pathlib import Path
from typing import get_args

from rarebird import Classifier
from rarebird.catalog import ENTRIES
from rarebird.findings import Code
from rarebird.forms import Record

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_finding_has_an_entry():
    assert set(re.findall(r"^\| `([a-z-]+)` \|", page("findings.md"), re.M)) == set(get_args(Code))


def test_the_reference_is_what_the_catalogue_gives():
    made = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["page"]()
    assert page("reference.md") == made, "Run `make docs`."
    assert [line.name for line in ENTRIES if f"| `{line.name}`<br>" not in made] == []


def test_every_flag_and_form_is_listed():
    assert [
        n
        for n in Classifier().get_params()
        if f"`--{n.replace('_', '-')}" not in page("commands.md")
    ] == []
    assert [name for name in Record.by_name if f"`{name}`" not in page("model-file.md")] == []


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
    return {"", *(re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings)}


def test_links_lead_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for link, at in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", path.read_text("utf-8")):
            there = path.parent / link if link else path
            assert there.exists(), (path.name, link)
            assert not at or at in anchors(there), (path.name, link, at)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [p.name for p in (ROOT / "docs").glob("*.md") if f"(docs/{p.name})" not in readme] == []
