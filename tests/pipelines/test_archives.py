import sys

import pandas as pd
import pytest

from narrative.records.reader import read
from pipelines.benchmarks.archives import write_archive, write_export
from pipelines.benchmarks.measuring import measure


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


@pytest.mark.skipif(sys.platform != "linux", reason="sets the affinity")
def test_a_process_can_be_kept_to_one_core(tmp_path):
    program = "import os, sys; open(sys.argv[1], 'w').write(str(len(os.sched_getaffinity(0))))"
    measure(sys.executable, "-c", program, tmp_path / "cores", one_core=True)
    assert (tmp_path / "cores").read_text() == "1"


def test_an_export_has_new_ids_and_stories_beside_real_answers(deaths, tmp_path):
    source = tmp_path / "export.csv"
    source.write_text(
        "instanceID,KEY,Id10476,Id10147\n"
        "uuid:a,uuid:a,she had a high fever for many days,yes\n"
        "uuid:b,uuid:b,,no\n"
    )
    table = pd.read_csv(write_export(source, deaths, 40, tmp_path / "large.csv"))
    stories = table.groupby("Id10147")["Id10476"]
    assert table["instanceID"].nunique() == 40
    assert stories.nunique().to_dict() == {"yes": stories.size()["yes"], "no": 0}
