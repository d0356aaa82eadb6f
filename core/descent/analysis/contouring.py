"""The contour generator that surfaces and decision boundaries share."""

import contourpy

from descentlab.core.arrays import BoolArray, FloatArray

type Mesh = tuple[FloatArray, ...]  # From `np.meshgrid`.


def create_contour_generator(
    mesh: Mesh, values: FloatArray, mask: BoolArray | None = None
) -> contourpy.ContourGenerator:
    """Return a generator that omits the cells with a corner in `mask`."""
    # Not `contour_generator`, which imports `numpy.ma`, and masks more slowly than it contours.
    return contourpy.SerialContourGenerator(
        mesh[0],
        mesh[1],
        values,
        mask,  # type: ignore[arg-type]
        corner_mask=False,
        line_type=contourpy.LineType.Separate,
        fill_type=contourpy.FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=contourpy.ZInterp.Linear,
    )
