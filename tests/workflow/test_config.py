from pathlib import Path

import pytest
import yaml

from sepsis_dice.config import Config, load_config
from sepsis_dice.errors import InputError
from sepsis_dice.pipeline.source import check_source, shareable_config
from sepsis_dice.pipeline.starter_config import starter_config
from sepsis_dice.section import section_type

ROOT = Path(__file__).parents[2]
NUMERIC = {"action": "drug", "outcome": "weight", "features": ["age"]}


def test_the_config_file_is_the_generated_one():
    text = (ROOT / "config/config.yaml").read_text(encoding="utf-8")
    assert text == starter_config(), "run `make config`"
    assert load_config(yaml.safe_load(text)) == Config()


def test_every_setting_is_described():
    def undescribed(model):
        for name, field in model.model_fields.items():
            if not field.description:
                yield f"{model.__name__}.{name}"
            if section := section_type(field.annotation):
                yield from undescribed(section)

    assert list(undescribed(Config)) == []


def test_the_thesis_config_is_valid():
    assert load_config(yaml.safe_load((ROOT / "config/thesis.yaml").read_bytes())) != Config()


def test_an_override_given_as_text_keeps_its_neighbours():
    config = load_config({"clusters": {"count": "12"}, "ppo": {"learning_rate": "1e-4"}})
    assert (config.clusters.count, config.ppo.learning_rate) == (12, 1e-4)
    assert config.clusters.restarts == Config().clusters.restarts


def test_a_heading_with_nothing_under_it_keeps_the_defaults():
    assert load_config(yaml.safe_load("clusters:\n  # count: 12\n")) == Config()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sed": 1}, "Unknown setting sed. Did you mean seed?"),
        ({"clusters": {"cuont": 3}}, "Did you mean clusters.count?"),
        ({"restarts": 3}, "Did you mean clusters.restarts?"),
        ({"split": {"zzz": 3}}, "Known here: train, validation, test."),
        ({"seed": "one"}, "Setting seed: .*integer.*'one'"),
        ({"raw": "a", "table": "b"}, "not both"),
        ({"table": "days.csv"}, "needs a `columns:` mapping"),
        ({"columns": {"episod": "id"}}, "Did you mean columns.episode?"),
        ({"columns": {"episode": "id"}}, "Setting columns.action is missing"),
        ({"table": "days.csv", "columns": NUMERIC}, "the study is about survival"),
    ],
)
def test_a_faulty_setting_is_named(given, message):
    with pytest.raises(InputError, match=message):
        load_config(given)


def test_sources_are_checked_and_labelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("data/synthetic", "results/mine"):
        Path(folder).mkdir(parents=True)
    Path("data/synthetic/admissions.csv").touch()
    for given, message in [
        ({"raw": "nowhere"}, "nowhere does not exist"),
        ({"raw": "results/mine"}, "lies in results/"),
        ({}, "would overwrite them"),
    ]:
        with pytest.raises(InputError, match=message):
            check_source(load_config(given))

    assert str(tmp_path) not in str(shareable_config(load_config({"raw": tmp_path / "results"})))
