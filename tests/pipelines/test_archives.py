import sys

import pytest

from narrative.records.reader import read
from pipelines.benchmarks.archives import write_archive
from pipelines.benchmarks.measuring import measure
from pipelines.benchmarks.speed import verdict


def test_an_archive_has_distinct_new_narratives_of_the_real_length(deaths, tmp_path):
    def words(records):
        return sum(len(text.split()) for text in records.narratives) / len(records)

    archive = read(write_archive(deaths, 2000, tmp_path / "archive.csv"))
    assert len(set(archive.narratives) - set(deaths.narratives)) == 2000
    assert words(archive) == pytest.approx(words(deaths), rel=0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_peak_of_a_worker_counts_though_it_has_passed():
    worker = "import time; peak = b'x' * 200_000_000; del peak; time.sleep(1)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {worker!r}])"
    assert 200 < measure(sys.executable, "-c", parent, memory=True).peak_mb < 260


@pytest.mark.parametrize(
    ("ratio", "floor", "goal", "said"),
    [
        (40, 50, 150, "FLOOR MISSED"),
        (60, 50, 150, "goal missed"),
        (150, 50, 150, "goal met"),
        (2.1, 2, 1, "FLOOR MISSED"),
        (1.1, 2, 1, "goal missed"),
        (0.9, 2, 1, "goal met"),
    ],
)
def test_a_verdict_knows_which_way_is_better(ratio, floor, goal, said):
    assert said in verdict(ratio, floor, goal)
