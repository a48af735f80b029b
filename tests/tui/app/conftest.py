import pytest

from assistant import Person
from tests.tui.student import FixedForecaster
from tui.app import application


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(application, "FOLLOW_S", 0.1)
    monkeypatch.setattr(application, "SETTLE_S", 0.01)


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, tmp_path):
    """The file picker looks there."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))


@pytest.fixture
def fixed_forecasts(monkeypatch):
    monkeypatch.setattr(Person, "forecaster", property(FixedForecaster))
