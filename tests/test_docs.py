import inspect
import re
import runpy
from pathlib import Path
from typing import get_args

import pytest

import rarebird
from rarebird import Classifier
from rarebird.catalog import ENTRIES
from rarebird.findings import Code
from rarebird.forms import Record

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_finding_has_an_entry():
    assert set(re.findall(r"^\| `([a-z-]+)` \|", page("findings.md"), re.M)) == set(get_args(Code))


@pytest.mark.parametrize("script", ["reference.py", "stubs.py"])
def test_generated_files_are_what_the_catalogue_gives(script):
    made = runpy.run_path(str(ROOT / "scripts" / script))["files"]()
    assert {path: path.read_text("utf-8") for path in made} == made, "Run `make generated`."
    whole = "".join(made.values())
    exported = (line for line in ENTRIES if "study" not in line.target)
    assert [line.name for line in exported if line.public_name[1] not in whole] == []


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


@pytest.mark.parametrize("name", [name for name in rarebird.__all__ if "Rarebird" not in name])
def test_editors_can_read_every_public_signature(name):
    assert inspect.signature(getattr(rarebird, name)).parameters
