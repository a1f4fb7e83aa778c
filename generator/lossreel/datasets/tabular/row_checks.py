"""Rows that parse as samples but are probably not: a header of numbers, and totals or means."""

import re
from collections.abc import Sequence

import numpy as np

from lossreel.arrays import FloatArray
from lossreel.datasets.samples import Samples
from lossreel.datasets.tabular.schema import make_header_error
from lossreel.datasets.tabular.table import Column
from lossreel.errors import InputError

SUMMARY_NAME = re.compile(
    r"\s*((?P<partial>sub-?totals?|小計)|(grand )?totals?|sum|mean|average|all|合計|総計|計|平均)\s*(:|\(.*\))?\s*",
    re.IGNORECASE,
)
_MAX_NAMED_SUMMARY_ROWS = 3
_MIN_UNNAMED_SUMMARY_ROWS = 5
_MIN_ISOLATION_RATIO = 3  # a value's distance from the rest of its column, relative to the largest gap there
_YEARS = range(1800, 2200)


def check_summary_rows(samples: Samples, lines: Sequence[int], names_by_row: dict[int, str]) -> None:
    """Raise InputError for a row of totals or means. `names_by_row` has the cells that match SUMMARY_NAME."""
    values = _get_numbers(samples)
    summary_rows = [] if samples.class_names else [row for row, name in names_by_row.items() if _is_subtotal(name)]
    # A name that recurs is a category, such as the grade "average".
    if len(names_by_row) <= _MAX_NAMED_SUMMARY_ROWS:
        other_values = np.delete(values[:, -1], list(names_by_row))
        summary_rows += [
            row
            for row, name in names_by_row.items()
            if _is_named_summary(samples, row, name, values[row, -1], other_values)
        ]
    if not samples.class_names and len(samples) >= _MIN_UNNAMED_SUMMARY_ROWS:
        summary_rows += [row for row in (0, len(samples) - 1) if _is_sum_of_other_rows(values, row)]
    if summary_rows:
        raise InputError(f"line {lines[min(summary_rows)]} looks like a summary of the other rows; remove it")


def check_numeric_header(samples: Samples, columns: Sequence[Column], indices: Sequence[int]) -> None:
    """Raise InputError if the first row of a file without a header could be a header of numbers."""
    first_cells = [column.cells[0] for column in columns]
    # pandas numbers unnamed columns from 0.
    is_position = [cell == str(index) for cell, index in zip(first_cells, indices, strict=True)]
    has_decimals = all("." in cell for cell in columns[0].cells[1:])
    is_enumeration = all(is_position) and len(columns) > (3 if samples.class_names else 2)
    if samples.class_names:
        has_unique_class = (samples.y == samples.y[0]).sum() == 1 and len(samples) > 2 * len(samples.class_names)
        is_atypical = has_unique_class and "".join(first_cells[:-1]).isdecimal()
    else:
        is_atypical = _is_first_row_isolated(values := _get_numbers(samples)) or _has_first_row_of_years(values)
    if (all(is_position[:2]) and has_decimals) or is_enumeration or is_atypical:
        raise make_header_error(columns[0].lines[0])


def _get_numbers(samples: Samples) -> FloatArray:
    return samples.X if samples.class_names else np.column_stack([samples.X, samples.y])


def _is_subtotal(name: str) -> bool:
    return bool((match := SUMMARY_NAME.fullmatch(name)) and match["partial"])


def _is_named_summary(samples: Samples, row: int, name: str, value: float, other_values: FloatArray) -> bool:
    """Return whether `value` is the sum or mean of `other_values`, or `row` is last and has a class of its own."""
    if len(other_values) < 2 or (samples.class_names and (samples.y == samples.y[row]).sum() > 1):
        return False
    is_last_class = bool(samples.class_names) and row == len(samples) - 1 and name.casefold() != "all"
    return is_last_class or bool(np.isclose([other_values.sum(), other_values.mean()], value, 0.01, 0).any())


def _is_sum_of_other_rows(values: FloatArray, row: int) -> bool:
    return bool(values[row].all() and np.allclose(2 * values[row], values.sum(0), 1e-4, 0))


def _is_first_row_isolated(values: FloatArray) -> bool:
    """Return whether the first row has distinct values, and most lie far outside the rest of their column."""
    first_row, other_rows = values[0], np.sort(values[1:], axis=0)
    distances = np.maximum(other_rows[0] - first_row, first_row - other_rows[-1])
    is_isolated = distances > _MIN_ISOLATION_RATIO * np.diff(other_rows, axis=0).max(0)
    return len(np.unique(first_row)) == len(first_row) and bool(is_isolated.mean() > 0.5)


def _has_first_row_of_years(values: FloatArray) -> bool:
    """Return whether the first row, unlike the next two, has only distinct years."""
    is_year = np.isin(values[:3], _YEARS).all(1)
    return len(np.unique(values[0])) == values.shape[1] and is_year.tolist() == [True, False, False]
