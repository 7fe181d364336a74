"""CSV and its relatives: one example a line, under any title lines and column names."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from boltzbook.data.readers.columns import check_names, check_values, kept_columns
from boltzbook.data.readers.raw import MAX_TEXT_BYTES, Raw, check_size, open_bytes, option
from boltzbook.errors import BoltzbookError

_HEAD = 100  # the lines looked at to find the separator and the column names
_PADDING = " \t,;|\xa0\x1a"
_WORDS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "?"}


def read_table(path: Path, drop_columns: Sequence[int | str] | None) -> Raw:
    lines = _lines(path)
    head = [line for line in lines.values() if line[0] != "#"][:_HEAD]
    separator = next((s for s in "\t;|," if 2 * sum(s in line for line in head) >= len(head)), " ")
    heading = _take_heading(lines, separator)
    lines = {number: line for number, line in lines.items() if not line.startswith("# ")}
    table = _parse(lines, separator)
    names = _names(heading, separator, table.shape[1])
    table = table.reindex(columns=range(len(names) or table.shape[1]))
    # A sheet need not start in column A.
    margin = next((at for at in table if (names and names[at]) or table[at].notna().any()), 0)
    table, names = table.iloc[:, margin:], names[margin:]

    if drop_columns is None:
        check_names(names)
    kept = _in_numbered_order(kept_columns(table.shape[1], drop_columns or (), names), names)
    values = np.empty((len(table), len(kept)), np.float32)
    for to, at in enumerate(kept):
        values[:, to] = _numbers(table.iloc[:, at])
    if not np.isfinite(values).all():
        row, to = divmod(int(np.isfinite(values).argmin()), len(kept))
        at = kept[to]
        cell, column = table.iat[row, at], repr(names[at]) if names else f"{at} (counting from 0)"
        fault = "no value" if pd.isna(cell) else f"{str(cell)[:40]!r}, which is not a finite number"
        raise BoltzbookError(
            f"line {list(lines)[row]}, column {column}, has {fault}: mend the line, "
            f"or leave the column out with {option('drop_columns', [*(drop_columns or ()), at])}"
        )
    if drop_columns is None:
        check_values(values)
    return Raw(values)


def _lines(path: Path) -> dict[int, str]:
    """The lines that hold anything, by line number, without trailing separators."""
    with open_bytes(path) as file:
        if file.seek(0, io.SEEK_END) > MAX_TEXT_BYTES:
            raise BoltzbookError(
                f"it is past the limit of {MAX_TEXT_BYTES:,} bytes of text: save it as .npy"
            )
        file.seek(0)
        match = from_bytes(file.read(), threshold=9, cp_isolation=["utf_8", "utf_16", "latin_1"])
    lines = str(match.best()).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return {
        number: line.rstrip(_PADDING)
        for number, line in enumerate(lines, 1)
        if line.strip(_PADDING + '"')
    }


def _take_heading(lines: dict[int, str], separator: str) -> list[str]:
    """Remove the lines above the data, and return them."""
    head = list(lines.items())[:_HEAD]
    width = len(_cells(head[-1][1], separator)) if head else 0
    heading: list[str] = []
    for number, line in head:
        if not line.startswith("# ") and _is_data(_cells(line, separator), width):
            return heading
        heading.append(lines.pop(number))
    raise BoltzbookError("it holds no rows of numbers")


def _names(heading: list[str], separator: str, width: int) -> list[str]:
    """The column names, or none if the heading is all titles and comments."""
    for line in reversed(heading):
        cells = _cells(line, separator)
        if len(cells) == width - 1 > 1:  # R gives its column of row names no name
            return ["", *cells]
        prose = separator == " " or line[0] == "#"
        if len(cells) == width or (len(cells) > width and not prose):  # the last may be empty
            return cells
    return []


def _in_numbered_order(kept: list[int], names: list[str]) -> list[int]:
    """pixel0, pixel1, pixel10, pixel2, ..., as a sort by name leaves them, go back in place."""
    stems = {re.sub(r"\d+", "0", names[at]) for at in kept if names}
    if len(stems) != 1 or stems.pop().count("0") != 1:
        return kept
    return sorted(kept, key=lambda at: int(re.sub(r"\D", "", names[at])))


def _cells(line: str, separator: str) -> list[str]:
    text = line.lstrip("#").lstrip(" ")  # np.savetxt puts "# " before the names
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _is_data(cells: list[str], width: int) -> bool:
    """Mostly numbers. A doubtful line counts, so that it gets an error and is not skipped."""
    filled = pd.Series([cell for cell in cells if cell], dtype=str)
    numbers = _numbers(filled).dropna().to_numpy()
    if len(numbers) > 2 and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all():
        return False  # the names 0, 1, 2, ... that pandas writes
    values = len(numbers) + filled.str.lower().isin(_MISSING).sum()
    return 2 * values > len(filled) or 0 < 2 * values == width


def _parse(lines: dict[int, str], separator: str) -> pd.DataFrame:
    numbers = list(lines)
    check_size((len(lines), lines[numbers[0]].count(separator) + 1))
    try:
        return pd.read_csv(
            io.BytesIO("\n".join(lines.values()).encode()),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if not (match := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error))):
            raise
        raise BoltzbookError(
            f"line {numbers[int(match[2]) - 1]} has {match[3]} values, "
            f"but line {numbers[0]} has {match[1]}: every row must have the same length"
        ) from error


def _numbers(column: pd.Series) -> pd.Series:
    """A column as numbers, NaN where it has none. TRUE, FALSE and decimal commas count."""
    if column.dtype.kind in "biuf":
        return column
    text = column.astype(str).str.strip().str.lower().replace(_WORDS)
    return pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
