"""Compare the marks in a decoded image with expected data. Tolerances are fractions of the plot area's width."""

import numpy as np
from scipy.spatial import KDTree

from support.images import decode_classes, detect_theme, parse_color, reduce_channels

LINE_TOLERANCE = 0.01
MAX_MARKER_RADIUS = 0.035


def get_width(area):
    return area.bounds[2] - area.bounds[0]


def get_colors(image, positions):
    return image[positions[..., 1].astype(int), positions[..., 0].astype(int)].astype(float)


def find_pixels(image, area, color, tolerance=24):
    """Return the centers of the pixels of `area` that are within `tolerance` of `color` in every channel."""
    positions = np.argwhere(reduce_channels(np.maximum, abs(image - parse_color(color))) <= tolerance)[:, ::-1] + 0.5
    return positions[area.contains(positions)]


def compute_distances(positions, targets):
    """Return the distance from each of `positions` to the nearest of `targets`, or infinity if there is none."""
    return KDTree(targets).query(positions)[0]


def interpolate_polyline(vertices):
    """Return positions along the polyline at intervals of at most one pixel."""
    lengths = np.r_[0, np.linalg.norm(np.diff(vertices, axis=0), axis=1).cumsum()]
    samples = np.linspace(0, lengths[-1], int(lengths[-1]) + 2)
    return np.column_stack([np.interp(samples, lengths, coordinate) for coordinate in vertices.T])


def assert_curve(image, area, color, xy, min_visible=0.9):
    """Assert that `color` follows the polyline `xy`, and appears nowhere else except in a marker at its end."""
    actual, expected = find_pixels(image, area, color), interpolate_polyline(area.to_pixels(xy))
    tolerance = LINE_TOLERANCE * get_width(area)
    assert (compute_distances(expected, actual) < tolerance).mean() >= min_visible
    outside_marker = actual[compute_distances(actual, expected[-1:]) > MAX_MARKER_RADIUS * get_width(area)]
    assert (compute_distances(outside_marker, expected) < tolerance).all()


def assert_marker(image, area, color, xy):
    """Assert that a disk of `color`, wider than a line, is centered on the data point `xy`."""
    offsets = 0.005 * get_width(area) * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    assert abs(get_colors(image, area.to_pixels(xy) + offsets) - parse_color(color)).max() < 60


def assert_class_markers(image, area, xy, labels):
    """Assert that each point has a marker in its class color, and that there is no other marker."""
    positions, radius = area.to_pixels(xy), MAX_MARKER_RADIUS * get_width(area)
    checked_count = 0
    for label in np.unique(labels):
        actual, expected = (
            find_pixels(image, area, detect_theme(image).class_colors[label], 8),
            positions[labels == label],
        )
        unoccluded = expected[compute_distances(expected, positions[labels != label]) > radius]
        assert (compute_distances(unoccluded, actual) < LINE_TOLERANCE * get_width(area)).all()
        assert (compute_distances(actual, expected) < radius).all()
        checked_count += len(unoccluded)
    assert checked_count >= 5


def detect_rings(image, area, xy):
    """Return whether a circle in the foreground color is centered on each data point."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    radii = np.arange(3, MAX_MARKER_RADIUS * get_width(area), 0.5)
    circles = radii[:, None, None] * np.c_[np.cos(angles), np.sin(angles)]
    colors = get_colors(image, area.to_pixels(xy)[:, None, None] + circles)
    is_foreground = abs(colors - parse_color(detect_theme(image).foreground)).max(-1) < 110
    return is_foreground.mean(2).max(1) > 0.55


def assert_class_regions(image, area, compute_logits, xy, min_decoded=0.7):
    """Assert that the tint away from the points `xy` is the class with the largest of `compute_logits`."""
    positions = area.sample_positions(3000)
    positions = positions[compute_distances(positions, area.to_pixels(xy)) > MAX_MARKER_RADIUS * get_width(area)]
    logits = compute_logits(area.to_data(positions))
    actual = decode_classes(image, positions, logits.shape[1])
    assert (actual >= 0).mean() > min_decoded
    assert (actual == logits.argmax(1))[actual >= 0].mean() > 0.98
