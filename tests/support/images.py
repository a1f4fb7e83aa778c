"""Read animations back the way a viewer would, knowing only the built-in themes."""

import numpy as np
from PIL import Image, ImageSequence

from lossreel.plotting.theme import THEMES


def parse_color(color):
    return np.array(list(bytes.fromhex(color[1:])), float)


def detect_theme(image):
    """Return the built-in theme whose background is nearest to the top left pixel."""
    return min(THEMES.values(), key=lambda theme: abs(image[0, 0] - parse_color(theme.background)).sum())


def reduce_channels(ufunc, image):
    """Return `ufunc.reduce(image, -1)`, which is several times slower over an axis of three elements."""
    return ufunc(ufunc(image[..., 0], image[..., 1]), image[..., 2])


def subtract_background(image):
    return image - parse_color(detect_theme(image).background)


def decode_classes(image, positions, class_count):
    """Return the class whose tint is at each (column, row), or -1 on a line, a marker or the background."""
    theme = detect_theme(image)
    offsets = image[positions[:, 1].astype(int), positions[:, 0].astype(int)] - parse_color(theme.background)
    hues = np.array([parse_color(color) - parse_color(theme.background) for color in theme.class_colors[:class_count]])
    opacity = offsets @ hues.T / np.square(hues).sum(1)
    error = np.linalg.norm(offsets[:, None] - opacity[..., None] * hues, axis=2)
    best = error.argmin(1)
    best_opacity = opacity[range(len(positions)), best]
    return np.where((error.min(1) < 1.2) & (best_opacity > 0.05) & (best_opacity < 0.36), best, -1)


def decode_frames(path):
    """RGB frames, and their delays in milliseconds."""
    frames, delays = [], []
    with Image.open(path) as image:
        for frame in ImageSequence.Iterator(image):
            frames.append(np.array(frame.convert("RGB")))
            delays.append(frame.info["duration"])
    return frames, delays


def read_delays(path):
    """Return a GIF's delays in milliseconds from its block headers. Pillow would decode every frame."""
    content, delays = path.read_bytes(), []

    def get_palette_size(flags):
        return 6 << (flags & 7) if flags & 0x80 else 0

    offset = 13 + get_palette_size(content[10])
    while content[offset] != 0x3B:  # trailer
        if content[offset] == 0x2C:  # image descriptor, local palette and LZW code size
            offset += 11 + get_palette_size(content[offset + 9])
        else:
            assert content[offset] == 0x21, f"{path}: unknown block at offset {offset}"
            if content[offset + 1] == 0xF9:  # graphic control extension
                delays.append(10 * int.from_bytes(content[offset + 4 : offset + 6], "little"))
            offset += 2
        while content[offset]:  # sub-blocks, each after its length
            offset += 1 + content[offset]
        offset += 1
    with Image.open(path) as image:
        assert image.n_frames == len(delays)
    return delays


def find_plot_box(frame):
    """Return the left, top, width and height of the tinted area of a lone boundary panel."""
    offsets = subtract_background(frame)
    is_tinted = np.ptp(offsets, axis=2) > 9
    rows, columns = (np.flatnonzero(is_tinted.mean(axis) > 0.4) for axis in (1, 0))
    return columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]


def decode_classes_at(frame, box, limits, xy, class_count):
    """Return the class whose tint is at each of the plot coordinates `xy`, or -1 on a line or a marker."""
    left, top, width, height = box
    columns = left + (xy[:, 0] - limits.x[0]) / (limits.x[1] - limits.x[0]) * width
    rows = top + (limits.y[1] - xy[:, 1]) / (limits.y[1] - limits.y[0]) * height
    return decode_classes(frame, np.column_stack([columns, rows]), class_count)
