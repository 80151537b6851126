"""A study written by version 0.1.0, from synthetic deaths. Never remake it: add a migration."""

import shutil
from pathlib import Path

from fastapi.testclient import TestClient

from narrative.web.review.export import final_causes, history
from narrative.web.review.pages import create_app
from narrative.web.review.statistics import summarise
from narrative.web.review.store import Store
from tests.web.review.studies import form

STORED = Path(__file__).parents[2] / "stored" / "review.db"


def test_a_stored_study_keeps_its_decisions_and_can_be_continued(tmp_path):
    with Store.open(shutil.copy(STORED, tmp_path)) as store:
        assert final_causes(store)[["id", "cause", "age", "fever"]].to_numpy().tolist() == [
            ["D7-0001", "Pneumonia", "84", "yes"],
            ["D7-0003", "Stroke", "63", "no"],
        ]
        kept = history(store)
        assert "".join(kept["reviewer"]) == "AAABBCA"
        assert kept["blind"].tolist() == ["no", "no", "yes", "no", "no", "no", "no"]
        last = kept.iloc[-1][["revision", "rating", "comment"]]
        assert last.tolist() == [2, 4, "Model-written comment"]
        status = summarise(store).as_text()
        assert "50% of 2, kappa 0.33" in status and "C (revoked): 1" in status

        client = TestClient(create_app(store), base_url="http://127.0.0.1")
        client.get("/enter/stored-token")
        explained = client.get("/deaths/4").text
        assert "Accept Pneumonia" in explained and "<mark" in explained
        page = client.get("/next")
        assert "D7-0000" in page.text and "<mark" not in page.text
        client.post(page.url.path, data=form(page, cause="Stroke")).raise_for_status()
        assert history(store).iloc[-1][["id", "blind"]].tolist() == ["D7-0000", "yes"]
