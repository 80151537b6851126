"""The app's demo: a small export of WHO's 2022 form, drawn from model-written stories.

Nobody in it is real, and its stories are far clearer than real interviews.
"""

import random
import tomllib
from datetime import date, datetime, timedelta
from importlib.resources import files
from typing import Any

import pandas as pd

DEMO_NAME = "demo.csv"
DEATHS = 600
_AREAS = ("Coast", "Highlands", "Lakeside")
_FIRST_DAY, _DAYS = date(2021, 1, 1), 3 * 365
_INTERVIEWERS = 6
_HURRIED = 4  # this interviewer often records "don't know" and no narrative, for the report to find
_WITHOUT_CONSENT = 4
_PRONOUNS = {
    "female": {"he": "she", "He": "She", "his": "her", "His": "Her", "him": "her"},
    "male": {"he": "he", "He": "He", "his": "his", "His": "His", "him": "him"},
}

Story = dict[str, Any]


def demo_export() -> pd.DataFrame:
    """The same table on every call. Like real ones, it has gaps, refusals and a repeated row."""
    written = tomllib.loads((files("narrative.web.app") / "demo.toml").read_text("utf-8"))
    chance, stories = random.Random(0), written["story"]
    rows = []
    for number in range(1, DEATHS + 1):
        area, interviewer = chance.choice(_AREAS), chance.randint(1, _INTERVIEWERS)
        weights = [story["weight"] * story.get("more_in", {}).get(area, 1) for story in stories]
        (story,) = chance.choices(stories, weights)
        row = {"instanceID": f"DEMO-{number:03d}", "district": area, "Id10013": "yes"}
        row |= {"Id10010c": f"I{interviewer}"} | _dates(chance) | _person(story, chance)
        hurried = interviewer == _HURRIED
        row["Id10476"] = _narrative(story, written, row, chance, 0.5 if hurried else 0.06)
        rows.append(row | _answers(story, written["asked"], chance, 0.25 if hurried else 0.03))
    for place in chance.sample(range(1, DEATHS), _WITHOUT_CONSENT):
        rows[place] = {"instanceID": rows[place]["instanceID"], "Id10013": "no"}
    return pd.DataFrame([*rows, rows[0]]).fillna("")


def _dates(chance: random.Random) -> dict[str, str]:
    died = _FIRST_DAY + timedelta(days=chance.randrange(_DAYS))
    wait = timedelta(days=chance.randint(40, 120), hours=chance.randint(8, 15))
    started = datetime(died.year, died.month, died.day) + wait
    ended = started + timedelta(minutes=chance.randint(22, 55))
    return {"Id10023": str(died), "Id10011": started.isoformat(), "Id10481": ended.isoformat()}


def _person(story: Story, chance: random.Random) -> dict[str, str]:
    unit, youngest, oldest = story["age"]
    column = {"days": "age_neonate_days", "months": "age_child_months", "years": "age_adult"}[unit]
    sex = story.get("sex") or chance.choice(list(_PRONOUNS))
    return {"Id10019": sex, column: str(chance.randint(youngest, oldest))}


def _narrative(
    story: Story, written: dict[str, Any], row: dict[str, str], chance: random.Random, blank: float
) -> str:
    """One of the story's ways to start and to go on, and an ending that suits any illness."""
    if chance.random() < blank:
        return ""
    parts = [chance.choice(story["starts"]), chance.choice(story["then"])]
    if not story.get("sudden"):
        parts.append(chance.choice(written["care"]))
    parts.append(chance.choice(written["stillborn" if story.get("stillborn") else "ends"]))
    died = date.fromisoformat(row["Id10023"])
    words = _PRONOUNS[row["Id10019"]] | {"n": chance.randint(2, 6), "day": died.day}
    return " ".join(parts).format(**words)


def _answers(
    story: Story, asked: dict[str, list[str]], chance: random.Random, unknown: float
) -> dict[str, str]:
    """No to what is asked at that age, but for the story's own answers."""
    answers = {f"Id10{number}": "no" for number in asked[story["age"][0]]}
    if story.get("stillborn") or "077" in story["yes"]:  # the form skips the illness
        answers = {}
    for answer in ("no", "yes"):
        answers |= {f"Id10{number}": answer for number in story.get(answer, ())}
    answers = {name: "dk" if chance.random() < unknown else cell for name, cell in answers.items()}
    return answers | {f"Id10{number}": str(cell) for number, cell in story.get("other", {}).items()}
