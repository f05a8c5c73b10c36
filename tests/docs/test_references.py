"""Whatever the manual points to exists: pages, headings, pictures, source files, commands and flags."""

import re

import pytest

from tests.docs.manual import PAGES, ROOT, inline, tokens
from tests.package.interface import commands

FLAGS = {
    words: {"--help", *(flag for each in command.params for flag in (*each.opts, *each.secondary_opts))}
    for words, command in commands()
}
SOURCE_PATH = re.compile(
    r"(benchmarks|deploy|docs|examples|hexacue|hexapod|models|offline|service|signals|tests)/[\w./*-]*"
)


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page)
    titles = (found[place + 1].content for place, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def targets(page):
    links = [token.attrs["href"] for token in inline(page, "link_open")]
    links += [token.attrs["src"] for token in inline(page, "image")]
    for link in links:
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield link, ((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_and_pictures_lead_somewhere(page):
    broken = [
        link for link, path, anchor in targets(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert {ROOT / page for page in PAGES[1:]} - {path for _, path, _ in targets("README.md")} == set()


def test_every_picture_is_shown():
    assert set(ROOT.glob("docs/images/*")) - {path for page in PAGES for _, path, _ in targets(page)} == set()


@pytest.mark.parametrize("page", PAGES)
def test_source_files_exist(page):
    paths = [span.content for span in inline(page, "code_inline") if SOURCE_PATH.fullmatch(span.content)]
    assert [path for path in paths if not any(ROOT.glob(path.rstrip("/")))] == []


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_the_text_exist_with_their_flags(page):
    for span in inline(page, "code_inline"):
        words = tuple(span.content.split())
        if words[0] == "hexacue" and len(words) > 1 and not words[1].isupper():
            name = max((name for name in FLAGS if words[: len(name)] == name), key=len)
            assert len(name) > 1 or words[1].startswith("-"), span.content
            assert {word.split("=")[0] for word in words if re.match("--?[a-z]", word)} <= FLAGS[name], span.content
