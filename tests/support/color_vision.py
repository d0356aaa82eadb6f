"""Simulated color vision deficiencies, and measures of contrast, on sRGB values from 0 to 255."""

import numpy as np

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
# On linear RGB. The deficiencies are from Machado, Oliveira and Fernandes (2009), severity 1.
VISION_MATRICES = {
    "normal": np.eye(3),
    "protanopia": np.array(
        [
            [0.152286, 1.052583, -0.204868],
            [0.114503, 0.786281, 0.099216],
            [-0.003882, -0.048116, 1.051998],
        ]
    ),
    "deuteranopia": np.array(
        [
            [0.367322, 0.860646, -0.227968],
            [0.280085, 0.672501, 0.047413],
            [-0.011820, 0.042940, 0.968881],
        ]
    ),
    "grayscale": np.tile(_LUMINANCE, (3, 1)),
}
_RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], _LUMINANCE, [0.0193, 0.1192, 0.9505]])


def parse_colors(*colors):
    return np.array([list(bytes.fromhex(color[1:])) for color in colors], dtype=float)


def simulate_vision(rgb, vision="normal"):
    """Return linear RGB from 0 to 1."""
    values = rgb / 255
    linear = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    return (linear @ VISION_MATRICES[vision].T).clip(0, 1)


def compute_contrast_ratios(first, second, vision):
    """Return the WCAG contrast ratio of every color in `first` with every color in `second`."""
    luminances = (simulate_vision(rgb, vision) @ _LUMINANCE + 0.05 for rgb in (first, second))
    ratios = np.divide.outer(*luminances)
    return np.maximum(ratios, 1 / ratios)


def convert_to_lab(rgb, vision="normal"):
    xyz = simulate_vision(rgb, vision) @ _RGB_TO_XYZ.T / _RGB_TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def compute_color_distances(rgb, vision):
    """Return the CIE76 distance of every pair. About 2 is just noticeable."""
    lab = convert_to_lab(rgb, vision)
    return np.linalg.norm(lab[:, None] - lab, axis=2)[np.triu_indices(len(lab), 1)]
