"""Make a classifier's scores agree with its `predict`. All scores are relative to class 0."""

import numpy as np

from lossreel.arrays import FloatArray, IntArray, dilate_mask
from lossreel.recording.grid import QueryGrid

_TIE_TOLERANCE = 1e-6
_MIN_RELATIVE_MARGIN = 1e-4  # survives interpolation in float32
_VERIFICATION_STRIDE = 5
_SATURATED_MARGIN = 30.0


def select_verification_rows(scores: FloatArray, grid: QueryGrid) -> IntArray | None:
    """The rows of `grid.inputs` at which a `predict` that is not the argmax of `scores` would show it.

    These are the samples, the nodes on both sides of each boundary, and a sparse lattice. Returns None if the top
    score is tied anywhere, because only `predict` can break a tie.
    """
    scores = _prepend_reference_class(scores)
    is_top = scores >= scores.max(0) - _TIE_TOLERANCE
    if np.count_nonzero(is_top) > scores.shape[1]:
        return None
    is_selected = grid.build_lattice_mask(_VERIFICATION_STRIDE)
    for region in is_top[:, grid.sample_count :].reshape(-1, *grid.shape):
        is_selected |= dilate_mask(region) & ~region
    return np.r_[: grid.sample_count, grid.sample_count + np.flatnonzero(is_selected)]


def agrees_with_labels(scores: FloatArray, label_scores: FloatArray) -> bool:
    """Whether the predicted class has the highest score at every point, ties included."""
    scores = _prepend_reference_class(scores)
    return bool((scores.max(0) - _mask_unpredicted(scores, label_scores).max(0) <= _TIE_TOLERANCE).all())


def align_with_labels(scores: FloatArray, label_scores: FloatArray) -> FloatArray:
    """`scores`, with the predicted class raised to a minimal margin wherever another class would win."""
    scores = _prepend_reference_class(scores)
    predicted = _mask_unpredicted(scores, label_scores).argmax(0)
    indices = np.flatnonzero(predicted != scores.argmax(0))
    max_scores = scores[:, indices].max(0)
    scores[predicted[indices], indices] = max_scores + _MIN_RELATIVE_MARGIN * (1 + max_scores)
    return scores[1:] - scores[0]


def saturate_scores(scores: FloatArray) -> FloatArray:
    """Scores of the same classes, whose softmax is 0 or 1."""
    one_hot = np.eye(len(scores) + 1)[:, _prepend_reference_class(scores).argmax(0)]
    return _SATURATED_MARGIN * (one_hot[1:] - one_hot[0])


def _mask_unpredicted(scores: FloatArray, label_scores: FloatArray) -> FloatArray:
    """A multilabel `predict` can select several classes or none; the scores then decide among them."""
    label_scores = _prepend_reference_class(label_scores)
    return np.where(label_scores == label_scores.max(0), scores, -np.inf)


def _prepend_reference_class(scores: FloatArray) -> FloatArray:
    return np.vstack([np.zeros(scores.shape[1]), scores])
