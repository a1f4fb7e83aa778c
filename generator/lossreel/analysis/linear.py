"""The optimum of a linear model, computed directly. It bounds what any linear network can reach on the same points."""

from dataclasses import dataclass

import numpy as np

from lossreel.analysis.criterion import GOAL_MARGIN, SuccessCriterion
from lossreel.analysis.sweep import SweepResult, do_most_runs_succeed
from lossreel.arrays import FloatArray, IntArray
from lossreel.datasets.least_squares import LeastSquaresFit, fit_least_squares
from lossreel.nn.losses import apply_softmax, compute_cross_entropy, predict_classes
from lossreel.nn.mlp import MLP
from lossreel.training.experiment import Experiment
from lossreel.training.run import TrainedRun

R2_TOLERANCE = 1e-4
LOSS_TOLERANCE = 0.005  # relative
_MAX_NEWTON_STEPS = 50
_STEP_SIZES = 0.5 ** np.arange(20)


@dataclass(frozen=True)
class LinearOptimum:
    """The linear model with the lowest data loss on a run's training points, without any penalty."""

    data_loss: float  # per point
    score: float
    meets_goal: bool
    is_too_simple: bool  # it fails the criterion, and nearest neighbors do clearly better on the same points
    least_squares: LeastSquaresFit | None  # for regression

    def is_reached_by(self, run: TrainedRun) -> bool:
        if self.least_squares:
            return bool(self.score - run.score[-1] <= R2_TOLERANCE)
        return bool(run.data_loss[-1] <= (1 + LOSS_TOLERANCE) * self.data_loss)


def is_linear(network: MLP) -> bool:
    """Return whether the outputs of `network` are an affine function of its inputs."""
    return not network.hidden or network.activation_name == "linear"


def compute_linear_optimum(run: TrainedRun, criterion: SuccessCriterion, neighbor_score: float) -> LinearOptimum:
    """Return the optimum on the training points of `run`, on which nearest neighbors score `neighbor_score`."""
    dataset, task, samples = run.experiment.data, run.experiment.task, run.samples
    if task.has_classes:
        logits = fit_softmax_regression(dataset.build_inputs(samples.X), samples.y, dataset.classes)
        predictions, least_squares = predict_classes(logits), None
        data_loss, score = compute_cross_entropy(logits, samples.y).mean(), task.compute_score(predictions, samples.y)
        class_scores = task.compute_class_scores(predictions, samples.y, dataset.classes)
    else:
        least_squares, class_scores = fit_least_squares(dataset, run.data_seed), np.empty(0)
        score = np.array(least_squares.r2)
        data_loss = (1 - score) * dataset.scale_targets(samples.y).var() / 2
    meets_goal = bool(criterion.accepts_scores(score, class_scores))
    misses_class = bool(criterion.detect_missed_class(class_scores))
    is_too_simple = not meets_goal and is_outperformed(float(score), neighbor_score, misses_class=misses_class)
    return LinearOptimum(float(data_loss), float(score), meets_goal, is_too_simple, least_squares)


def is_outperformed(score: float, neighbor_score: float, *, misses_class: bool) -> bool:
    """Return whether `neighbor_score` exceeds `score` by GOAL_MARGIN, or by any amount if `misses_class`.

    A missed class alone is insufficient: where a larger class overlaps it, the optimal classifier misses it too.
    """
    return score < (neighbor_score if misses_class else neighbor_score - GOAL_MARGIN + 1e-6)


def are_failures_optimal(experiment: Experiment, sweep: SweepResult) -> bool:
    """Return whether a minority of the runs fail, each with the least-squares fit to points of its own.

    Those failures are due to the noise in their points, so training has nothing to diagnose.
    """
    if experiment.task.has_classes or not is_linear(experiment.network) or experiment.data_seed is not None:
        return False
    if not sweep.stuck or not do_most_runs_succeed(sweep):
        return False
    return all(
        fit_least_squares(experiment.data, seed).r2 - score <= R2_TOLERANCE
        for seed, score in zip(sweep.seeds[sweep.is_stuck].tolist(), sweep.score[sweep.is_stuck], strict=True)
    )


def fit_softmax_regression(inputs: FloatArray, y: IntArray, class_count: int) -> FloatArray:
    """Return the logits (classes - 1, samples), relative to class 0, that minimize the cross-entropy.

    Uses Newton's method with backtracking. On separable data it stops with a loss close to zero.
    """
    # An orthonormal basis of the inputs and the bias removes collinear columns and differences of scale.
    design = np.c_[(inputs - inputs.mean(0)) / np.maximum(inputs.std(0), 1e-300), np.ones(len(y))]
    vectors, singular_values, _ = np.linalg.svd(design, full_matrices=False)
    basis = vectors[:, singular_values > 1e-10 * singular_values[0]]
    targets = np.equal.outer(np.arange(1, class_count), y)
    logits = np.zeros(targets.shape)
    loss = compute_cross_entropy(logits, y).mean()
    for _ in range(_MAX_NEWTON_STEPS):
        probabilities = apply_softmax(logits.copy())
        hessian = np.block(
            [
                [(basis.T * (row * ((i == j) - column))) @ basis for j, column in enumerate(probabilities)]
                for i, row in enumerate(probabilities)
            ]
        )
        gradient = (probabilities - targets) @ basis
        direction = np.linalg.lstsq(hessian, gradient.ravel())[0].reshape(gradient.shape) @ basis.T
        for step_size in _STEP_SIZES:
            if (new_loss := compute_cross_entropy(logits - step_size * direction, y).mean()) < loss - 1e-10:
                logits, loss = logits - step_size * direction, new_loss
                break
        else:
            break
    return logits
