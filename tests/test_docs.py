import re

from making import ROOT

PAGES = ("*.md", "docs/*.md", "*/README.md", "src/**/README.md", "skills/*/*.md")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in (page for pattern in PAGES for page in ROOT.glob(pattern)):
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert broken == []
