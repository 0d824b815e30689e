#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
"""Rewrites the tables of the manual's feature page from the .ini files in the folder beside it."""

import argparse
import configparser
import sys
from pathlib import Path

COLUMNS = {"mlxring_mlx5": "mlxring on mlx5", "net_mlx5": "net_mlx5",
           "mlxring_mlx4": "mlxring on mlx4", "net_mlx4": "net_mlx4"}
MARKS = {"Y": "✓", "P": "partly", "": ""}
BEGIN, END = "<!-- Made by config/feature-table.py -->\n", "<!-- End of the tables -->\n"

Features = dict[str, dict[str, str]]  # by section, then by name


class CaseKeepingParser(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def read(path: Path) -> Features:
    parser = CaseKeepingParser(interpolation=None)
    parser.read_string(path.read_text(encoding="utf-8"), str(path))
    return {section: dict(parser[section]) for section in parser.sections()}


def read_column(path: Path, rows: Features) -> Features:
    column = read(path)
    for section, values in column.items():
        for name, value in values.items():
            if name not in rows.get(section, {}):
                raise ValueError(f"{path}: default.ini has no '{name}' in [{section}]; "
                                 "correct the name, or add it there")
            if value not in MARKS:
                raise ValueError(f"{path}: '{name}' is '{value}'; give Y or P")
    return column


def table_row(cells: list[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells) + "\n"


def tables(folder: Path) -> str:
    """Features share a row if every driver has them, and rte_flow's if their marks are equal."""
    rows = read(folder / "default.ini")
    columns = [read_column(folder / f"{name}.ini", rows) for name in COLUMNS]
    everywhere = [MARKS["Y"]] * len(COLUMNS)
    text = "\n"
    for section, links in rows.items():
        text += table_row([section, *COLUMNS.values()]) + f"|---|{'---|' * len(COLUMNS)}\n"
        shared: dict[tuple[str, ...], list[str]] = {}
        for name, link in links.items():
            marks = [MARKS[column.get(section, {}).get(name, "")] for column in columns]
            title = f"[{name}]({link})" if link else name
            if marks == everywhere or section.startswith("rte_flow"):
                shared.setdefault(tuple(marks), []).append(title)
            else:
                text += table_row([title, *marks])
        for common, titles in shared.items():
            text += table_row([", ".join(titles), *common])
        text += "\n"
    return text


def rewrite(page: Path) -> None:
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{page}: put the lines {BEGIN.strip()} and {END.strip()} where the "
                         "tables belong")
    page.write_text(before + BEGIN + tables(page.with_suffix("")) + END + after, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", nargs="?", type=Path, help="default: the checkout's own",
                        default=Path(__file__).resolve().parent.parent / "doc/guide/features.md")
    try:
        rewrite(parser.parse_args().page)
    except (OSError, ValueError, configparser.Error) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
