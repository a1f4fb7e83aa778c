"""Inference of a table's title, header and column types.

A row is skipped only if it cannot be data. An ambiguous row is kept, to be parsed or reported in an error.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import mode

from lossreel.datasets.tabular.numbers import INTEGER, count_numbers, is_number
from lossreel.datasets.tabular.table import HEAD_ROWS, Row, Table, is_comment, normalize_name
from lossreel.errors import InputError

MAX_TABLE_COLUMNS = 16_384  # as in a spreadsheet
STARTS_LIKE_NUMBER = re.compile(r"[-+−]?[.,]?\d")
HORIZONTAL_RULE = re.compile(r"[-=:+]*[-=]{2}[-=:+]*")
# numpy.savetxt writes its header as a comment. In "# of rooms" and "#1" the sign is part of the name.
COMMENT_PREFIX = re.compile(r"^#(?:\s++(?!of\s)|(?=[^\W\d]))", re.IGNORECASE)


@dataclass(frozen=True)
class TableSchema:
    names: list[str]  # one for each column, empty where there is none
    used_columns: list[int]  # the columns with a name or any content
    numeric_columns: set[int]  # the columns that hold mostly numbers
    rows: Iterator[Row]  # everything below the header
    line_count: int  # see Table.line_count
    is_own_format: bool = False  # written by format_csv, so every column is data
    default_target: int | None = None  # the column that the file's format designates as the target

    @property
    def has_header(self) -> bool:
        return any(self.names)


def infer_schema(table: Table, requested_names: set[str], missing_values: Container[str]) -> TableSchema:
    nonempty_rows = (row for row in table.rows if any(map(str.strip, row[1])))
    head = [_strip_cells(row) for row in islice(nonempty_rows, HEAD_ROWS)]
    if not head:
        raise InputError("there are no rows of data")
    body = _BodyProfile(head, missing_values)
    header = 0 if table.starts_with_header else _find_header(head, body, requested_names, table.separator == " ")
    if header is None:
        names = []
        start = next((index for index in range(body.start) if not body.is_title(head[index][1])), body.start)
        line, last_title = head[start - 1]
        has_only_integers = all(INTEGER.fullmatch(cell) for column in body.columns for cell in column)
        min_name_count = 2 if has_only_integers else 3
        if start and table.separator == "," and all(last_title) and min_name_count <= len(last_title) < body.width:
            raise InputError(
                f"line {line} has {len(last_title)} names, but the rows have {body.width} cells; "
                "decimal commas need quotes, or semicolons between cells"
            )
    else:
        names = body.align_header(head[header][1])
        if not table.starts_with_header:
            names = _strip_comment_prefix(names)
        start = header + 1
        if start < len(head) and all(HORIZONTAL_RULE.fullmatch(cell) for cell in head[start][1] if cell):
            start += 1
    used_columns = sorted(body.used_columns | {column for column, name in enumerate(names) if name})
    names = (names + [""] * (used_columns[-1] + 1))[: used_columns[-1] + 1]
    rows = chain(head[start:], nonempty_rows)
    return TableSchema(names, used_columns, body.numeric_columns, rows, table.line_count, table.has_literal_labels)


def _strip_comment_prefix(names: list[str]) -> list[str]:
    first_name, *other_names = names
    if any(name.startswith("#") for name in other_names):
        return names
    return [COMMENT_PREFIX.sub("", first_name), *other_names]


def _strip_cells(row: Row) -> Row:
    line, cells = row
    if len(cells) > MAX_TABLE_COLUMNS:
        raise InputError(f"line {line} has more than the limit of {MAX_TABLE_COLUMNS:,} columns")
    return line, [cell.strip() for cell in cells]


class _BodyProfile:
    """The width and column types of the first numeric rows, against which the rows above them are classified."""

    def __init__(self, head: list[Row], missing_values: Container[str]) -> None:
        self._missing_values = missing_values
        rows = [cells for _, cells in head]
        number_counts = [count_numbers(cells) for cells in rows]
        # A table of one input and a text label has one number in a row, and only a title would have two.
        self._min_number_count = 1 if number_counts.count(1) > 4 * number_counts.count(2) else 2
        typical_rows = [
            cells for cells, count in zip(rows, number_counts, strict=True) if count >= self._min_number_count
        ] or rows[-1:]
        width = mode(map(len, reversed(typical_rows)))
        self.columns = list(zip(*(cells for cells in typical_rows if len(cells) == width), strict=True))
        self.used_columns = {index for index, column in enumerate(self.columns) if any(column)}
        self.numeric_columns = {
            index for index, column in enumerate(self.columns) if _is_mostly_numbers(column, missing_values)
        }
        self.width = max(self.used_columns) + 1
        self.start = next((index for index, cells in enumerate(rows) if self._is_data(cells)), len(rows))
        self._data_rows = rows[self.start :]

    def _get_numeric_cells(self, cells: list[str]) -> list[str]:
        return [
            cell
            for index, cell in enumerate(cells)
            if index in self.numeric_columns and cell not in self._missing_values
        ]

    def _is_data(self, cells: list[str]) -> bool:
        values = self._get_numeric_cells(cells)
        return len(cells) >= self.width and len(values) >= self._min_number_count and all(map(is_number, values))

    def has_recurring_text(self, cells: list[str]) -> bool:
        """Whether a text cell of `cells` occurs in the same column of a data row, as a label would."""
        text_cells = [(index, cell) for index, cell in enumerate(cells) if cell and index not in self.numeric_columns]
        return any(
            row[index : index + 1] == [text]
            for row in self._data_rows
            if row is not cells
            for index, text in text_cells
        )

    def align_header(self, cells: list[str]) -> list[str]:
        """Return the header `cells`, shifted so that each name has the index of its column."""
        if cells[0] == "#" and len(cells) == self.width + 1:  # from numpy.savetxt
            return cells[1:]
        row_names = list(self.columns[0])
        # Two words could also be a title, so they need row numbers below them.
        has_row_numbers = _is_enumeration(row_names)
        has_row_names = has_row_numbers or (len(cells) >= 3 and len(set(row_names)) == len(row_names))
        if len(cells) == self.width - 1 >= 2 and has_row_names:
            return ["", *cells]  # R and pandas print no name above their row names
        return cells

    def may_be_header(self, cells: list[str]) -> bool:
        names = self._get_numeric_cells(cells)
        if len(cells) < self.width or sum(map(bool, cells)) < 2 or any(map(is_number, names)):
            return False
        if self.has_recurring_text(cells):  # a column "spam" may well have a class "spam"
            return len(set(names)) >= self._min_number_count and all(name[0].isalpha() for name in names)
        return not self.numeric_columns or any(
            not STARTS_LIKE_NUMBER.match(name) or re.search(r"[^\W\d]{2}", name)
            for name in names
            if not HORIZONTAL_RULE.fullmatch(name)
        )

    def is_title(self, cells: list[str]) -> bool:
        if is_comment(cells) and len(cells) != self.width:
            return True
        has_values = any(STARTS_LIKE_NUMBER.match(cell) or cell in self._missing_values for cell in cells if cell)
        if len(cells) > self.width and cells[-1]:  # a sentence, which may mention a year
            has_values = count_numbers(cells) == 2
        is_full = len(cells) == self.width and all(cells)
        return not (has_values or is_full or self.has_recurring_text(cells))


def _is_mostly_numbers(column: tuple[str, ...], missing_values: Container[str]) -> bool:
    values = [cell for cell in column if cell not in missing_values]
    return 2 * sum(map(is_number, values)) >= len(values) > 0


def _find_header_above_index(head: list[Row], body: _BodyProfile) -> int | None:
    """Return the row that is a header of numbers with no name above a row index, as pandas writes it.

    Such a row could also be data with a missing value in its first cell.
    """
    for index, (line, cells) in enumerate(head[: body.start + 1]):
        first_cell, *names = cells[: body.width]
        rows = [row for _, row in head[index + 1 :]]
        row_names = [row[0] for row in rows]
        if first_cell or not names or not all(names) or not all(row_names) or body.has_recurring_text(cells):
            continue
        if len(set(row_names)) < max(2, len(rows)) or not all(map(INTEGER.fullmatch, filter(is_number, row_names))):
            continue
        if names[:2] == ["0", "1"][: len(names)] or (row_names[0] == "0" and _is_enumeration(row_names)):
            return index
        has_recurring_label = any(row[len(names) : body.width] == names[-1:] for row in rows)
        if not has_recurring_label and all(map(is_number, row_names)):
            raise make_header_error(line)
    return None


def _is_enumeration(cells: list[str]) -> bool:
    return any(cells == [str(start + index) for index in range(len(cells))] for start in (0, 1))


def make_header_error(line: int) -> InputError:
    return InputError(
        f"line {line} could be a header or a point; start the file with a header of words, such as x,y,label"
    )


def _find_header(head: list[Row], body: _BodyProfile, requested_names: set[str], is_aligned: bool) -> int | None:
    leading_rows = [body.align_header(cells) for _, cells in head[: body.start]]
    candidates = [
        index
        for index, cells in enumerate(leading_rows)
        if body.may_be_header(cells) and (len(cells) == body.width or not is_aligned)
    ]
    if not candidates:
        # A header with numeric names is identified by a name in requested_names.
        for index, (_, cells) in enumerate(head[: body.start + 1]):
            named = requested_names.intersection(map(normalize_name, cells))
            if named and len(cells) >= body.width and not body.has_recurring_text(cells):
                return index
        return _find_header_above_index(head, body)

    def count_named_columns(index: int) -> int:
        return sum(bool(leading_rows[index][column]) for column in body.used_columns)

    header = candidates[0]
    for candidate in candidates[1:]:
        # Two rows of words are a title and a header, or else a header and a bad row.
        lines = [line for line, _ in head[candidate - 1 : candidate + 2]]
        is_separated = lines[1] - lines[0] > max(1, lines[-1] - lines[1])
        follows_title = is_separated or is_aligned or leading_rows[header][0].startswith("#")
        extra_name_count = count_named_columns(candidate) - count_named_columns(header)
        if not body.has_recurring_text(leading_rows[candidate]) and (
            extra_name_count > 0 or (extra_name_count == 0 and follows_title)
        ):
            header = candidate
    return header
