import pytest

from tests.assistant.history.conftest import assistant, person  # noqa: F401


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def elsewhere(assistant, tmp_path):  # noqa: F811
    """An empty data folder, as on a new computer."""
    with type(assistant)(tmp_path / "elsewhere", assistant.clock) as opened:
        yield opened
