import pytest

from sepsis_dice.amsterdam.synthetic.files import write_extract
from sepsis_dice.amsterdam.synthetic.truth import build_world
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings
from tests.amsterdam.handmade import Handmade

SMALL = SyntheticSettings(stays=250)


@pytest.fixture
def icu(tmp_path):
    return Handmade(tmp_path)


@pytest.fixture(scope="session")
def world():
    return build_world(SMALL, CohortSettings(), seed=3)


@pytest.fixture(scope="session")
def legacy_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("legacy")
    write_extract(SMALL, 3, folder)
    return folder


@pytest.fixture(scope="session")
def omop_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("omop")
    write_extract(SMALL.model_copy(update={"release": "omop"}), 3, folder)
    return folder
