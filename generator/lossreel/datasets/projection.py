"""The maps between model inputs and plot coordinates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lossreel.arrays import FloatArray
from lossreel.datasets.axis_limits import MARGIN, AxisLimits, Interval, compute_bulk_interval
from lossreel.datasets.samples import ColumnSelector, Samples
from lossreel.datasets.scaling import ColumnScaling, InputScaling, fit_scaling
from lossreel.datasets.tabular.table import find_matching_names
from lossreel.errors import InputError, make_unknown_name_error

PCA = "pca"
_INDENT = "    "

type ProjectionOption = str | Sequence[ColumnSelector]  # "pca", or two columns


@dataclass(frozen=True, kw_only=True, eq=False)
class InputProjection(ABC):
    kind: str  # "identity", "columns" or "pca"
    axis_names: tuple[str, ...]
    axis_variance_fractions: tuple[float, ...]  # of the scaled inputs
    axis_scalings: tuple[ColumnScaling, ...]  # only their to_axis and from_axis apply

    @abstractmethod
    def project(self, X: FloatArray) -> FloatArray:
        """Map inputs in the user's units, (..., columns), to plot coordinates, (..., dimension)."""

    @abstractmethod
    def lift(self, coordinates: FloatArray) -> FloatArray:
        """Map plot coordinates to the inputs, in the user's units, at those points of the plotted plane."""

    @abstractmethod
    def format_code(self, inputs: str, training_inputs: str) -> list[str]:
        """Return NumPy source that defines `project(inputs)` and `lift(uv)`, given the array `training_inputs`."""

    @property
    def dimension(self) -> int:
        return len(self.axis_names)

    @property
    def is_slice(self) -> bool:
        return self.kind != "identity"

    @property
    def variance_fraction(self) -> float:
        return min(1.0, sum(self.axis_variance_fractions)) if self.is_slice else 1.0

    @property
    def axis_scales(self) -> tuple[str, ...]:
        return tuple("log" if scaling.method == "log" else "linear" for scaling in self.axis_scalings)

    def fit_axis_limits(
        self, samples: Samples, xlim: Interval | None = None, ylim: Interval | None = None
    ) -> AxisLimits:
        """Frame the bulk of `samples`. With one input, the y axis holds the target or a probability.

        `xlim` and `ylim`, in the user's units, each replace the limits of one axis.

        Raises:
            InputError: A limit is outside the domain of a logarithmic axis.
        """
        coordinates, group_masks = self.project(samples.X), samples.get_group_masks()
        if self.dimension == 2:
            default = AxisLimits.from_samples(coordinates, group_masks=group_masks)
            if self.kind == PCA and np.ptp(default.y) < 1e-6 * np.ptp(default.x):  # collinear: y is rounding error
                default = replace(default, y=(-np.ptp(default.x) / 2, np.ptp(default.x) / 2))
        else:
            y_interval = (0.0, 1.0) if samples.class_names else compute_bulk_interval(samples.y)
            corners = np.array([compute_bulk_interval(coordinates[:, 0], group_masks), y_interval]).T
            default = AxisLimits.from_extent(corners, MARGIN)
        x_scaling, y_scaling = (*self.axis_scalings, ColumnScaling())[:2]
        x_shift, y_shift = (scaling.shift if scaling.method == "log" else None for scaling in (x_scaling, y_scaling))
        return AxisLimits(
            _convert_limits("xlim", xlim, x_scaling) if xlim else default.x,
            _convert_limits("ylim", ylim, y_scaling) if ylim else default.y,
            (x_shift, y_shift),
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class ColumnProjection(InputProjection):
    """The axes are input columns. Any other columns are fixed at their medians."""

    column_indices: tuple[int, ...]
    medians: FloatArray

    def project(self, X: FloatArray) -> FloatArray:
        return np.stack([scaling.to_axis(X[..., index]) for _, index, scaling in self._axes], axis=-1)

    def lift(self, coordinates: FloatArray) -> FloatArray:
        X = np.tile(self.medians, (*coordinates.shape[:-1], 1))
        for axis, index, scaling in self._axes:
            X[..., index] = scaling.from_axis(coordinates[..., axis])
        return X

    def format_code(self, inputs: str, training_inputs: str) -> list[str]:
        projected = [scaling.format_axis_code(f"{inputs}[:, {index}]") for _, index, scaling in self._axes]
        lifted = {index: scaling.format_inverse_axis_code(f"uv[:, {axis}]") for axis, index, scaling in self._axes}
        lift_body = [f"return np.c_[{', '.join(lifted.values())}]"]
        if self.is_slice:
            lift_body = [
                f"{inputs} = np.tile(np.median({training_inputs}, axis=0), (len(uv), 1))",
                *(f"{inputs}[:, {index}] = {code}" for index, code in lifted.items()),
                f"return {inputs}",
            ]
        project_function = _format_function(f"project({inputs})", [f"return np.c_[{', '.join(projected)}]"])
        return [*project_function, "", "", *_format_function("lift(uv)", lift_body)]

    @property
    def _axes(self) -> list[tuple[int, int, ColumnScaling]]:
        return list(zip(range(self.dimension), self.column_indices, self.axis_scalings, strict=True))


@dataclass(frozen=True, kw_only=True, eq=False)
class PCAProjection(InputProjection):
    """The axes are the first two principal components of the scaled inputs."""

    scaling: InputScaling
    mean: FloatArray  # of the scaled inputs
    components: FloatArray  # (2, columns)

    def project(self, X: FloatArray) -> FloatArray:
        return (self.scaling.transform(X) - self.mean) @ self.components.T

    def lift(self, coordinates: FloatArray) -> FloatArray:
        return self.scaling.inverse_transform(coordinates @ self.components + self.mean)

    def format_code(self, inputs: str, training_inputs: str) -> list[str]:
        scale_body = [*self.scaling.format_code(inputs, training_inputs), f"return {inputs}"]
        lift_body = [
            f"{inputs} = uv @ components + center",
            *self.scaling.format_inverse_code(inputs, training_inputs),
            f"return {inputs}",
        ]
        return [
            *_format_function(f"scale({inputs})", scale_body),
            *("", ""),
            f"center = scale({training_inputs}).mean(axis=0)",
            f"components = np.linalg.svd(scale({training_inputs}) - center, full_matrices=False).Vh[:2]",
            "components *= np.sign(components[[0, 1], abs(components).round(9).argmax(axis=1)])[:, None]",
            *("", ""),
            *_format_function(f"project({inputs})", [f"return (scale({inputs}) - center) @ components.T"]),
            *("", ""),
            *_format_function("lift(uv)", lift_body),
        ]


def fit_projection(
    samples: Samples, projection: ProjectionOption = PCA, scaling: InputScaling | None = None
) -> InputProjection:
    """Fit the plane, or with one input the line, on which `samples` are plotted.

    Args:
        samples: The training rows.
        projection: For more than two inputs: "pca", or two columns by name or position.
        scaling: The scaling of the inputs. A column that it scales by "log" gets a logarithmic axis.
            If None, the axes are linear, and the principal components are those of the "auto" scaling.

    Raises:
        InputError: `projection` does not name two different input columns.
    """
    column_count = samples.column_count
    axis_scaling = scaling or InputScaling.create_identity(column_count)
    scaling = scaling or fit_scaling(samples)
    scaled = scaling.transform(samples.X)
    indices = _resolve_columns(samples, projection)
    if column_count > 2 and indices is None:
        return _fit_pca(scaled, scaling)
    if column_count <= 2 and indices not in (None, (0, 1)):
        raise InputError("--projection applies to more than two inputs; the order of --columns sets the axes")
    indices = indices or tuple(range(column_count))
    variances = scaled.var(0)
    return ColumnProjection(
        kind="columns" if column_count > 2 else "identity",
        axis_names=tuple(samples.feature_names[index] for index in indices),
        axis_variance_fractions=tuple(float(variances[index] / (variances.sum() or 1)) for index in indices),
        axis_scalings=tuple(axis_scaling.columns[index] for index in indices),
        column_indices=indices,
        medians=np.median(samples.X, axis=0),
    )


def _fit_pca(scaled: FloatArray, scaling: InputScaling) -> PCAProjection:
    mean = scaled.mean(0)
    centered = scaled - mean
    eigenvalues, eigenvectors = np.linalg.eigh(centered.T @ centered / len(centered))
    variances, components = np.maximum(eigenvalues[::-1], 0), eigenvectors.T[:-3:-1]
    # An eigenvector's sign is arbitrary, so make its largest loading positive. Rounding breaks ties consistently.
    components = components * np.sign(components[[0, 1], abs(components).round(9).argmax(1)])[:, None]
    return PCAProjection(
        kind=PCA,
        axis_names=("PC1", "PC2"),
        axis_variance_fractions=tuple((variances[:2] / variances.sum()).tolist()),
        axis_scalings=(ColumnScaling(), ColumnScaling()),
        scaling=scaling,
        mean=mean,
        components=components,
    )


def _resolve_columns(samples: Samples, projection: ProjectionOption) -> tuple[int, ...] | None:
    """Return the indices of the two columns of `projection`, or None for "pca"."""
    selectors = (projection,) if isinstance(projection, str) else tuple(projection)
    if selectors == (PCA,):
        return None
    indices = tuple(_find_input_column(samples, selector) for selector in selectors) if len(selectors) == 2 else ()
    if len(set(indices)) != 2:
        given = ",".join(map(str, selectors))
        raise InputError(f"--projection must be pca, or two different input columns as in A,B; got {given!r}")
    return indices


def _find_input_column(samples: Samples, selector: ColumnSelector) -> int:
    positions = samples.column_positions or range(1, samples.column_count + 1)
    if isinstance(selector, str):
        matches = find_matching_names(samples.feature_names, selector)
        if len(matches) > 1:
            raise InputError(f"--projection: several columns are named {selector!r}; select one by position")
        if matches:
            return matches[0]
        if not (selector.strip().isdecimal() and len(selector) < 10):
            raise make_unknown_name_error("input column for --projection", selector, samples.feature_names)
    if int(selector) not in positions:
        valid = ", ".join(map(str, positions))
        raise InputError(f"--projection: column {selector} is not an input; the inputs are at positions {valid}")
    return positions.index(int(selector))


def _convert_limits(name: str, limits: Interval, scaling: ColumnScaling) -> Interval:
    if scaling.method == "log" and limits[0] + scaling.shift <= 0:
        raise InputError(
            f"--{name} must start above {0.0 - scaling.shift:g}, because that column's axis is logarithmic; "
            f"got {limits[0]:g}. --scaling standard gives a linear axis"
        )
    low, high = scaling.to_axis(np.array(limits, float)).tolist()
    return low, high


def _format_function(signature: str, body: Sequence[str]) -> list[str]:
    return [f"def {signature}:", *(_INDENT + line for line in body)]
