import pytest

from tests.mimic.handmade import Handmade


@pytest.fixture
def icu(tmp_path):
    return Handmade(tmp_path)
