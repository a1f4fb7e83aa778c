"""Evaluate a model that is undefined on part of the plot: it raises there, or returns non-finite values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lossreel.arrays import BoolArray, FloatArray, IntArray, dilate_mask
from lossreel.datasets.axis_limits import Interval
from lossreel.errors import InputError
from lossreel.progress import track_progress
from lossreel.recording.adapter import ModelAdapter
from lossreel.recording.grid import QueryGrid
from lossreel.recording.outputs import check_output_shape, to_output_columns

_SPLIT_COUNT = 10  # a failed batch is retried in this many parts
_PROBE_RESOLUTION = 11
_SEARCH_STRIDES = (8, 4, 2, 1)


def fit_grid_to_domain(model: ModelAdapter, grid: QueryGrid, xlim: Interval | None, ylim: Interval | None) -> QueryGrid:
    """`grid`, with a smaller margin if that keeps it in the model's domain. `xlim` and `ylim` fix their axes."""
    coordinates, limits = grid.projection.project(grid.sample_inputs), grid.axis_limits
    axis_min, axis_max = np.transpose([limits.x, limits.y][: coordinates.shape[1]])
    inside = coordinates.clip(axis_min, axis_max)
    data_min, data_max = inside.min(0), inside.max(0)
    same_sign = (
        np.where((data_min >= 0) & (axis_min <= 0), data_min / 2, axis_min),
        np.where((data_max <= 0) & (axis_max >= 0), data_max / 2, axis_max),
    )
    for bounds in ((axis_min, axis_max), same_sign, (data_min, data_max)):
        x, y, *_ = *map(tuple, np.transpose(bounds).tolist()), limits.y
        candidate = replace(grid, axis_limits=replace(limits, x=limits.x if xlim else x, y=limits.y if ylim else y))
        if try_finite_call(model, candidate.build_node_inputs(_PROBE_RESOLUTION)) is not None:
            return candidate
    return grid


def try_finite_call(model: ModelAdapter, X: FloatArray) -> FloatArray | None:
    """The output columns for `X`, or None unless every row has a finite output."""
    output = _try_call(model, X)
    return None if output is None or not _find_finite_rows(output).all() else to_output_columns(output, len(X))


def evaluate_grid(model: ModelAdapter, grid: QueryGrid) -> tuple[FloatArray, BoolArray]:
    """The output columns for the rows of `grid.inputs` that have an output, and the mask of those rows."""
    output, is_defined = _try_call(model, grid.inputs), np.ones(len(grid.inputs), bool)
    if output is None:
        # An error on the samples is not a matter of the domain, and is raised.
        sample_output = model(grid.sample_inputs)
        check_output_shape(sample_output, grid.sample_count)
        model(grid.sample_inputs[[0, 0]])  # raises if the model accepts only one batch size
        batches = [(np.arange(grid.sample_count), sample_output), *_search_domain(model, grid)]
        output, is_defined = _merge_batches(batches, len(grid.inputs))
    return _drop_nonfinite_rows(output, is_defined)


def evaluate_rows(model: ModelAdapter, X: FloatArray) -> tuple[FloatArray, BoolArray]:
    """The output columns for the rows of `X` that have an output, and the mask of those rows."""
    return _drop_nonfinite_rows(*_merge_batches(list(_call_in_parts(model, X, np.arange(len(X)))), len(X)))


def _search_domain(model: ModelAdapter, grid: QueryGrid) -> Iterator[tuple[IntArray, FloatArray]]:
    """Each undefined node costs one call, so the search goes from coarse to fine and stays near defined nodes."""
    is_defined, is_tried = np.zeros(grid.shape, bool), np.zeros(grid.shape, bool)
    with track_progress("Finding where the model is defined", len(_SEARCH_STRIDES)) as on_progress:
        for stride in _SEARCH_STRIDES:
            lattice = grid.build_lattice_mask(stride)
            while True:
                is_candidate = lattice & ~is_tried
                if is_tried.any():
                    is_candidate &= dilate_mask(is_defined | grid.sample_mask, stride)
                if not is_candidate.any():
                    break
                is_near_edge = dilate_mask(is_tried & ~is_defined, stride)
                is_tried |= is_candidate
                for mask in (is_candidate & ~is_near_edge, is_candidate & is_near_edge):
                    for indices, output in _call_in_parts(model, grid.inputs, grid.sample_count + np.flatnonzero(mask)):
                        is_defined.flat[indices - grid.sample_count] = True
                        yield indices, output
            on_progress(1)


def _call_in_parts(model: ModelAdapter, X: FloatArray, indices: IntArray) -> Iterator[tuple[IntArray, FloatArray]]:
    """Yield the batches of `indices` for which the model does not raise, each with its output."""
    if not len(indices):
        return
    if (output := _try_call(model, X[indices])) is not None:
        yield indices, output
    elif len(indices) > 1:
        for part in np.array_split(indices, min(_SPLIT_COUNT, len(indices))):
            yield from _call_in_parts(model, X, part)


def _merge_batches(batches: list[tuple[IntArray, FloatArray]], row_count: int) -> tuple[FloatArray, BoolArray]:
    is_defined = np.zeros(row_count, bool)
    if not batches:
        return np.empty(0), is_defined
    indices, output = map(np.concatenate, zip(*batches, strict=True))
    is_defined[indices] = True
    return output[indices.argsort(kind="stable")], is_defined


def _drop_nonfinite_rows(output: FloatArray, is_defined: BoolArray) -> tuple[FloatArray, BoolArray]:
    if not (is_finite := _find_finite_rows(output)).all():
        is_defined[is_defined.copy()], output = is_finite, output[is_finite]
    return (to_output_columns(output, len(output)) if len(output) else np.empty((0, 0))), is_defined


def _try_call(model: ModelAdapter, X: FloatArray) -> FloatArray | None:
    batch = X.repeat(2, 0) if len(X) == 1 else X  # a model may squeeze away a batch axis of length 1
    try:
        output = model(batch)
    except InputError:
        raise
    except Exception:
        return None
    check_output_shape(output, len(batch))
    return output[: len(X)]


def _find_finite_rows(output: FloatArray) -> BoolArray:
    if output.dtype.kind != "f" or np.isfinite(output).all():
        return np.ones(len(output), bool)
    return np.isfinite(output).all(tuple(range(1, output.ndim)))
