import pytest

from support.comparisons import load_search_kernel


@pytest.fixture(autouse=True, scope="session")
def search_kernel():
    load_search_kernel()
