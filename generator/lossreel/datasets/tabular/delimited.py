"""Text as a table: cells between commas, tabs, semicolons, bars or runs of spaces."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from lossreel import limits
from lossreel.datasets.tabular.escaping import ESCAPE_PREFIX, FORMULA_START, unescape_name
from lossreel.datasets.tabular.numbers import count_numbers, is_number
from lossreel.datasets.tabular.table import HEAD_ROWS, Row, Table
from lossreel.errors import InputError

# Commas and spaces come last, because they also occur inside the cells of other files.
SEPARATORS = "\t;|, "
MAX_LINES = 2**20  # as in a spreadsheet; allows for empty lines and dropped rows
MAX_LINE_LENGTH = 1_000_000
BLOCK_SIZE = 2**16

LINE_END = re.compile(r"\r\n?|\n")
ALIGNED_CELL = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|(\S+)')
MULTIPLE_SPACES = re.compile(r"\s{2,}|\t")
NUMBER_THEN_SPACE = re.compile(r"(?<![^\t])[-+]?[\d.][\d.,eE+-]*+ ")
QUOTED_CELL = r'"(?:[^"]++|"")++"'
FLOAT_REPR = r"-?\d++(?:\.\d++(?:e[-+]\d++)?|e[-+]\d++)"
QUOTED_HEADER = re.compile(r'(?:"(?:[^"]++|""){0,2000}+",){1,1000}+"(?:[^"]++|""){0,2000}+"(?=[\r\n])')
STARTS_WITH_DECIMAL = re.compile(r"(?:\r\n?|\n)-?\d++[.e][\de+-]++,")
ESCAPED_FORMULA = re.compile(rf'(?<![^,\n])"{ESCAPE_PREFIX}{FORMULA_START}')


def split_text(text: str) -> Table:
    if (line_count := count_lines(text)) > MAX_LINES + 1:
        raise InputError(f"there are over {MAX_LINES:,} lines, and the limit is {limits.MAX_POINTS:,} points")
    if table := _split_quoted_format(text, line_count):
        return table
    separator = _find_separator(text[: 2 * MAX_LINE_LENGTH])
    return Table(_iter_rows(text, separator), line_count, separator)


def _split_quoted_format(text: str, line_count: int) -> Table | None:
    """Recognize the quoted formats of format_csv, whose first row is a header even if its names look like numbers."""
    if not (header := QUOTED_HEADER.match(text)):
        return None
    width = len(next(_iter_rows(header[0], ","))[1])

    def has_row_format(number: str) -> bool:
        """Every row must match, so that other files keep their meaning."""
        row = rf"(?:{number},){{{width - 1}}}(?:{QUOTED_CELL}|{FLOAT_REPR})"
        return bool(re.compile(rf"(?:\r?\n{row})++\s*+").fullmatch(text, header.end()))

    if has_row_format(f'"{FLOAT_REPR}"') and ESCAPED_FORMULA.search(text):
        rows = ((line, list(map(unescape_name, cells))) for line, cells in _iter_rows(text, ","))
        return Table(rows, line_count, ",", starts_with_header=True, has_literal_labels=True)
    if STARTS_WITH_DECIMAL.match(text, header.end()) and len(list(islice(_iter_rows(text, ","), 2))[1][1]) == width:
        is_literal = has_row_format(FLOAT_REPR)
        return Table(_iter_rows(text, ","), line_count, ",", starts_with_header=True, has_literal_labels=is_literal)
    return None


def _find_separator(sample: str) -> str:
    """Return the separator that yields the most data rows. csv.Sniffer is misled by titles and by decimal commas."""
    numeric_counts, split_counts = dict.fromkeys(SEPARATORS, 0), dict.fromkeys(SEPARATORS, 0)
    for separator in SEPARATORS:
        nonempty_rows = (cells for _, cells in _iter_rows(sample, separator) if any(cells))
        with suppress(InputError):
            for cells in islice(nonempty_rows, HEAD_ROWS):
                numeric_counts[separator] += _is_data_row(cells)
                split_counts[separator] += len(cells) > 1
    votes = numeric_counts if any(numeric_counts.values()) else split_counts
    return next(separator for separator in SEPARATORS if 2 * votes[separator] >= max(votes.values()))


def _is_data_row(cells: list[str]) -> bool:
    """Whether `cells` has two numbers, or is one number and one label."""
    values = [cell.strip() for cell in cells[:200] if cell.strip()]
    number_count = count_numbers(values)
    if number_count == 1 and len(values) == 2:
        # A cell such as "1,2,a" or "2 a" results from splitting at the wrong separator.
        return all(is_number(value) or not value.lstrip("+-.")[:1].isdecimal() for value in values)
    return number_count == 2


def _iter_rows(text: str, separator: str) -> Iterator[Row]:
    if separator == " ":
        yield from _iter_aligned_rows(text)
        return
    line, row_length = 1, 0

    def check_row_length(text_line: str) -> str:
        """Quoted line breaks could join short lines into one row of any length."""
        nonlocal row_length
        row_length += len(text_line)
        if row_length > MAX_LINE_LENGTH:
            raise InputError(f"line {line} is longer than the limit of {MAX_LINE_LENGTH:,} characters")
        return text_line

    reader = csv.reader(
        map(check_row_length, iter_lines(text)), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            yield line, cells
            line, row_length = reader.line_num + 1, 0
    except csv.Error as error:
        raise InputError(f"line {line} has a misplaced quote or an overlong cell ({error})") from None


def _iter_aligned_rows(text: str) -> Iterator[Row]:
    # In a wider table, a line with one run of spaces is irregularly spaced, as in "x y  label".
    head = [line for line in islice(iter_lines(text), HEAD_ROWS) if line.strip()]
    min_cell_count = 2 if 2 * sum(map(_has_two_columns, head)) > len(head) else 3
    return enumerate((_split_aligned(line, min_cell_count) for line in iter_lines(text)), start=1)


def _has_two_columns(line: str) -> bool:
    cells = _split_aligned(line, 2)
    return len(cells) == 2 and not any(" " in cell and count_numbers(cell.split()) for cell in cells)


def _split_aligned(line: str, min_cell_count: int) -> list[str]:
    if '"' in line:
        return [bare or quoted.replace('""', '"') for quoted, bare in ALIGNED_CELL.findall(line)]
    # Where runs of spaces divide a line, single spaces belong to names, unless they follow a number.
    cells = MULTIPLE_SPACES.split(line.strip())
    return cells if len(cells) >= min_cell_count and not NUMBER_THEN_SPACE.search("\t".join(cells)) else line.split()


def count_lines(text: str) -> int:
    """Return the number of lines, including an empty one after a final line ending."""
    return max(text.count("\n"), text.count("\r")) + 1


def iter_lines(text: str) -> Iterator[str]:
    """Yield lines block by block, since a StringIO of the whole text takes four bytes a character."""
    start = 0
    while start < len(text):
        line_end = LINE_END.search(text, start + BLOCK_SIZE, start + BLOCK_SIZE + MAX_LINE_LENGTH)
        if not line_end and len(text) - start > BLOCK_SIZE + MAX_LINE_LENGTH:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_LENGTH:,} characters")
        end = line_end.end() if line_end else len(text)
        yield from io.StringIO(text[start:end], newline="")
        start = end
