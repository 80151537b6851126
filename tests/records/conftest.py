import pytest


@pytest.fixture
def text(tmp_path):
    """Write a file, by default deaths.csv, and give its path."""

    def write(content, name="deaths.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content, "utf-8", newline="")
        return tmp_path / name

    return write
