import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Return a function that saves a file in the working folder and gives its name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="mine.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write
