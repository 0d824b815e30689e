# SPDX-License-Identifier: BSD-3-Clause
"""Reads the manual's Markdown. A page is named by its path from the checkout's top."""

import re
import shlex

from support.harness import ROOT

ALL = ["README.md", "CONTRIBUTING.md",
       *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("doc/**/*.md"))]


def text(page):
    return (ROOT / page).read_text()


def prose(page):
    """The text without its fenced blocks."""
    return re.sub(r"^```.*?^```", "", text(page), flags=re.M | re.S)


def spans(markdown):
    """What stands in backticks."""
    return re.findall(r"`([^`]+)`", markdown)


def rows(page, first_title):
    """The rows, as dicts by column title, of every table whose first column has this title."""
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", prose(page), re.M):
        titles, _, *body = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
                            for line in table.splitlines())
        if titles[0] == first_title:
            found += [dict(zip(titles, cells, strict=True)) for cells in body]
    assert found, f"{page} has no table that starts with {first_title}"
    return found


def commands(page):
    """The lines of the indented blocks, each as the words that a shell would make of it."""
    lines = re.findall(r"^    (\S.*)", prose(page).replace("\\\n", ""), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def command(page, word):
    """The one command that has this in its first word."""
    (found,) = [words for words in commands(page) if word in words[0]]
    return found
