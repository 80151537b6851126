import re
from pathlib import Path

import pandas as pd

from narrative.web.review import people
from narrative.web.review.store import Store
from tests.synthetic import make_table
from tests.web.review.studies import code


def test_a_coordinators_commands_from_data_to_export(cli, model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_table(5, seed=2).to_csv("deaths.csv", index=False)
    status, printed = cli("review", "status")
    assert status == 2 and "--study" in printed
    create = ["review", "create", "deaths.csv", "--model", model_folder, "--workers=1"]
    assert cli(*create, "--url=clinic.test")[0] == 2
    status, printed = cli(*create, "--coding=single", "--reviewer=A", "--url=https://clinic.test/")
    assert status == 0 and "D2-" not in printed
    printed += cli("review", "add", "B", "C")[1] + cli("review", "renew", "A")[1]
    tokens = dict(re.findall(r"(\w+)\thttps://clinic.test/enter/(\S+)", printed))
    assert list(tokens) == ["Coordinator", "A", "B", "C"]
    assert cli(*create)[0] == cli("review", "export", "--out=causes.csv")[0] == 2

    assert cli("review", "add-cause", "Gout", "--icd10=M10")[0] == 0
    status, printed = cli("review", "add-cause", "CVA")
    assert status == 2 and "'Stroke'" in printed
    with Store.open("review.db") as store:
        code(store, people.identify(store, tokens["A"]), "Gout", "Undetermined")
    assert cli("review", "revoke", "A")[0] == 0
    printed = cli("review", "status")[1]
    assert "Final: 2" in printed and "A (revoked): 2" in printed
    assert cli("review", "export", "--out=review.db")[0] == 2
    source = Path("deaths.csv").read_bytes()
    assert cli("review", "export", "--out=deaths.csv")[0] == 2
    assert Path("deaths.csv").read_bytes() == source
    for _ in range(2):
        assert cli("review", "export", "--out=causes.csv")[0] == 0
    assert cli("review", "export", "--history", "--out=causes.csv")[0] == 2
    assert cli("review", "export", "--history", "--out=history.csv")[0] == 0
    assert sorted(pd.read_csv("causes.csv")["cause"]) == ["Gout", "Undetermined"]
    assert pd.read_csv("history.csv")["reviewer"].tolist() == ["A", "A"]
