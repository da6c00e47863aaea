"""The manual's links lead somewhere, and so do the sources' mentions of it."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    return [
        re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    ]


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def test_each_link_has_one_target():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchors(target).count(anchor) != 1)
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {target for target, _ in links(ROOT / "README.md")}


def test_sources_name_only_pages_that_exist():
    files = [path for top in ("src", "include", "python", "cmake", "scripts") for path in (ROOT / top).rglob("*")]
    texts = [path.read_text() for path in files if path.is_file() and path.suffix != ".pyc"]
    named = {name for text in texts for name in re.findall(r"docs/[\w-]+\.md", text)}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
