import numpy as np
import pytest

from descentlab.core.descent.linalg import compute_qr_r_factor


@pytest.mark.parametrize("shape", [(2, 5), (100, 3), (50_001, 4), (1_300, 120)])
def test_blockwise_r_factor_matches_a_single_qr(shape):
    rng = np.random.default_rng(7)
    matrix = rng.normal(size=shape) * 10.0 ** rng.uniform(-8, 8, shape[1])
    column_norms = np.linalg.norm(matrix, axis=0)
    expected = np.linalg.qr(matrix, mode="r")
    assert np.abs(compute_qr_r_factor(matrix)) / column_norms == pytest.approx(
        np.abs(expected) / column_norms, abs=1e-12
    )
