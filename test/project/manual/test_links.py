# SPDX-License-Identifier: BSD-3-Clause
"""Everything in the manual can be found, and everything that it names exists."""

import os
import re

import pytest

from support import pages
from support.harness import ROOT


def links(markdown):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", markdown) if "://" not in link]


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", pages.prose(page), re.M)}


@pytest.mark.parametrize("page", pages.ALL)
def test_links_resolve(page):
    for link in links(pages.prose(page)):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_page_is_in_the_index():
    listed = [os.path.normpath(f"doc/{link}") for link in links(pages.text("doc/README.md"))]
    assert sorted(["README.md", "doc/README.md", *listed]) == sorted(pages.ALL)


def test_pages_that_the_sources_name_exist():
    named = {page for folder in ("app", "config", "drivers", "examples", "lib", "test")
             for file in (ROOT / folder).rglob("*") if file.suffix in (".c", ".h", ".py", ".sh")
             for page in re.findall(r"\bdoc/[\w/-]+\.md", file.read_text())}
    assert named and named <= set(pages.ALL)


def test_the_library_page_has_exactly_the_public_functions():
    declared = set()
    for header in ROOT.glob("lib/mlxring/mlxring*.h"):
        code = re.sub(r"/\*.*?\*/|^typedef[^;]*;", "", header.read_text(), flags=re.S | re.M)
        declared |= {(header.name, name) for name in re.findall(r"\b(mlxring_\w+)\(", code)}
    assert declared == {(row["Header"].strip("`"), name)
                        for row in pages.rows("doc/guide/library.md", "Header")
                        for name in pages.spans(row["Functions"])}
