import csv
from pathlib import Path

import pytest

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.errors import InputError

DICTIONARY = Path(__file__).parents[3] / "shared" / "amsterdamumcdb" / "items.csv"


def test_a_users_file_adds_and_amends(icu, tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "measurements:\n"
        "  ferritin: {kind: laboratory, items: {1234: {name: Ferritine, factor: 2}}}\n"
        "drugs:\n"
        "  corticosteroid: {items: {'6995': {factor: 25}}}\n"
    )
    icu.septic().number(1234, 1, 150, unitid=41).drug(6995, 1, 4).drug(7106, 1, 10)
    stays = icu.stays(concepts=str(path))
    assert stays["x_ferritin_max", "x_previous_dose"].rows()[:2] == [(300, 110), (300, 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("measurements: {lactate: {rnage: [0, 1]}}", "rnage"),
        ("measurements: {lactate: {range: [9, 1]}}", "runs backwards"),
        ("measurements: {pulse: {items: {6640: {name: x}}}}", "in both heart_rate and pulse"),
        ("measurements: {lactate: null}", "lactate"),
        ("measurements: {platelets: {kind: output}}", "platelets"),
        ("drugs: {corticosteroid: {kind: count}}", "corticosteroid"),
        ("drugs: {corticosteroid: {items: {7106: {factor: -1}}}}", "factor"),
        ("measurements: {'a b': {items: {}}}", "a b"),
        ("measurements: {gcs: {items: {}}}", "gcs is taken"),
        ("- 1", "holds no settings"),
        ("a: [", "line"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        load_concepts(tmp_path / "mine.yaml")


@pytest.mark.skipif(not DICTIONARY.exists(), reason="needs an extract of the item dictionary")
def test_items_agree_with_the_dictionary():
    ours = {
        i: (n, item) for n, concept in load_concepts().all() for i, item in concept.items.items()
    }
    with DICTIONARY.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        name, item = ours.get(int(row["itemid"]), (None, None))
        if row["concept"].startswith("excluded") or row["concept"] == "sepsis_at_admission":
            assert name in (None, "noradrenaline", "adrenaline")  # which count only on a pump
            continue
        assert item.name == row["item"]
        if row["factor"]:
            assert (name, item.factor) == (
                row["concept"],
                pytest.approx(float(row["factor"]), 1e-3),
            )


def test_a_users_own_names_and_items_go_before_the_readers(icu, tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "scales: {treatment_limit: {items: {10673: {name: Beleid, any_choice: 7}}}}\n"
        "drugs: {fluid: {kind: mass, items: {1234: {name: Mine}}}}\n"
    )
    icu.septic().choice(10673, 1, 2, value="II").drug(1234, 1, 30).drug(7293, 1, 500, "ml")
    stays = icu.stays(concepts=str(path))
    assert stays["x_treatment_limit_max", "x_fluid_sum"].row(0) == (7, 30)
    path.write_text("# nothing yet\n")
    assert load_concepts(path) == load_concepts()
