"""The same real deaths come to the same findings, whichever form they are read from."""

import numpy as np
import pandas as pd
import pytest

from narrative.features.findings import findings_of
from narrative.records.reader import read

pytestmark = pytest.mark.slow


def by_death(records, names):
    return findings_of(records).set_axis(names)


def disagreements(ours, theirs, fewest_yes):
    """For each finding, the share of deaths with a yes on one side that have a no on the other."""
    ours, theirs = ours.align(theirs, join="inner")
    both = ours.notna() & theirs.notna()
    yeses = (both & ((ours == 1) | (theirs == 1))).sum()
    return ((both & (ours != theirs)).sum() / yeses)[yeses >= fewest_yes]


@pytest.fixture(scope="module")
def phmrc(shared):
    folder = shared / "data" / "phmrc"
    answers = ["adult_indicators.csv", "child_release.csv", "neonate_release.csv"]
    records = read(folder / "narratives.csv", join=[folder / name for name in answers])
    return records, by_death(records, "uuid:" + records.modules + "-" + records.ids)


def test_the_adult_release_agrees_with_its_indicators(shared, phmrc):
    release = read(shared / "data" / "phmrc" / "adult_release_dar.csv")
    shares = disagreements(by_death(release, "uuid:adult-" + release.ids), phmrc[1], 10)
    assert len(shares) > 100
    assert shares.max() < 0.05, shares.nlargest(5)


@pytest.mark.parametrize("form", ["who2016", "who2022"])
def test_a_who_export_agrees_with_the_release(shared, phmrc, form):
    export = read(shared / "data" / "phmrc" / "as_who" / f"{form}.csv")
    shares = disagreements(by_death(export, export.ids), phmrc[1], 30)
    assert len(shares) > 150
    assert (shares < 0.1).mean() > 0.9, shares.nlargest(20)
    deciding = ["born_dead", "injury", "pregnant_or_recently", "self_inflicted"]
    assert shares[deciding].max() < 0.05


@pytest.mark.parametrize("form", ["who2016_v151", "who2022"])
def test_pycrossvas_indicators_agree_with_their_export(shared, form):
    export = read(shared / "reference" / "crossva" / f"{form}_export.csv")
    indicators = read(shared / "reference" / "crossva" / f"{form}_indicators.csv")
    ours, theirs = findings_of(export).align(findings_of(indicators), join="inner")
    both = ours.notna() & theirs.notna()
    assert both.sum(axis=None) > 500
    assert (both & (ours != theirs)).sum(axis=None) <= 2


def test_the_releases_faults_are_not_passed_on(phmrc):
    records, findings = phmrc
    causes = pd.Series(records.causes, findings.index)
    as_written = np.asarray(records.answers.a5_02 == 1)
    assert (causes[as_written] == "Suicide").mean() < 0.25
    assert (causes[findings.self_inflicted == 1] == "Suicide").mean() > 0.5
    old_injury = np.asarray(records.answers.a5_04 == 1)
    assert old_injury.sum() > 500
    assert findings.injury[old_injury].isna().all()
