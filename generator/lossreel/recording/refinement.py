"""Evaluate a piecewise constant model, such as a tree, on a finer grid near its discontinuities."""

import numpy as np

from lossreel.arrays import BoolArray, FloatArray, dilate_mask
from lossreel.recording.domain import evaluate_rows
from lossreel.recording.grid import QueryGrid
from lossreel.recording.scoring import Scorer

_REFINEMENT_FACTOR = 4


def is_piecewise_constant(outputs: FloatArray) -> bool:
    """Whether `outputs`, shape (output_count, n, n), is piecewise constant rather than smooth and saturating."""
    equals_right = (outputs[:, :, 1:] == outputs[:, :, :-1]).all(0)
    equals_below = (outputs[:, 1:] == outputs[:, :-1]).all(0)
    if (equals_right[1:] & equals_below[:, 1:]).mean() < 0.3:
        return False
    equals_neighbor = (
        equals_right[1:-1, 1:] | equals_right[1:-1, :-1] | equals_below[1:, 1:-1] | equals_below[:-1, 1:-1]
    )
    return bool(equals_neighbor.mean() > 0.9)


def refine_grid(coarse: FloatArray, undefined_mask: BoolArray, grid: QueryGrid, scorer: Scorer) -> FloatArray:
    """Upsample `coarse`, and evaluate again the cells whose corners differ or that are next to a sample."""
    corner = coarse[:, :-1, :-1]
    differs = (corner != coarse[:, 1:, :-1]) | (corner != coarse[:, :-1, 1:]) | (corner != coarse[:, 1:, 1:])
    is_nonuniform = differs.any(0) | _get_adjacent_cells(grid.sample_mask)
    resolution = _REFINEMENT_FACTOR * len(is_nonuniform) + 1
    nearest = (np.arange(resolution) + _REFINEMENT_FACTOR // 2) // _REFINEMENT_FACTOR
    upsampled = coarse[:, nearest][:, :, nearest]
    fine = upsampled.copy()
    # Cells at the edge of the domain are skipped, since each undefined node costs one call.
    is_allowed = ~_get_cell_nodes(_get_adjacent_cells(dilate_mask(undefined_mask)))
    x, y = np.linspace(*grid.axis_limits.x, resolution), np.linspace(*grid.axis_limits.y[::-1], resolution)

    def evaluate_nodes(mask: BoolArray) -> None:
        rows, columns = np.nonzero(mask & is_allowed)
        X = grid.projection.lift(np.column_stack([x[columns], y[rows]]))
        output_columns, is_defined = evaluate_rows(scorer.decision_model, X)
        if is_defined.any():
            fine[:, rows[is_defined], columns[is_defined]] = scorer.convert_columns(output_columns, X[is_defined])

    evaluate_nodes(is_evaluated := _get_cell_nodes(is_nonuniform))
    # A strip narrower than a cell is detected where it exits an evaluated cell; evaluate its rows and columns.
    strips = (fine != upsampled).any(0) & _get_cell_nodes(~is_nonuniform)
    evaluate_nodes((strips.any(1)[:, None] | strips.any(0)) & ~is_evaluated)
    return fine


def _get_adjacent_cells(nodes: BoolArray) -> BoolArray:
    """The cells that have one of `nodes` as a corner."""
    return nodes[1:, 1:] | nodes[:-1, 1:] | nodes[1:, :-1] | nodes[:-1, :-1]


def _get_cell_nodes(cells: BoolArray) -> BoolArray:
    """The fine nodes inside `cells` or on their edges."""
    return _get_adjacent_cells(np.pad(cells.repeat(_REFINEMENT_FACTOR, 1).repeat(_REFINEMENT_FACTOR, 0), 1))
