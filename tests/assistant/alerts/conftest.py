import shutil
from contextlib import closing

import pytest

from tests.assistant.alerts.scene import PLACES, ZONE, Scene
from tests.assistant.alerts.worker import ALL_DAY_AT_HOME, HOME_DAY, IN_OFFICE, OFFICE_DAY, WEEKDAYS


@pytest.fixture(autouse=True)
def nothing_fails_unseen(caplog):
    """Alerts carry on when a part fails. A test that means that to happen clears the log."""
    yield
    assert [record.message for record in caplog.get_records("call") if record.name == "assistant.alerts"] == []


@pytest.fixture
def newcomer(home):
    """No history and no places."""
    with closing(Scene(home)) as scene:
        scene.person.set_zone(ZONE.key)
        yield scene


@pytest.fixture(scope="session")
def seven_weeks(tmp_path_factory):
    with closing(Scene(tmp_path_factory.mktemp("alerts") / "home")) as scene:
        scene.person.set_zone(ZONE.key)
        scene.routine(49)
        scene.person.places.add("Gallery", *PLACES["Gallery"])
    return scene.home


@pytest.fixture
def regular(home, seven_weeks):
    """Seven weeks of one routine, and nothing yet of today."""
    shutil.copytree(seven_weeks, home)
    with closing(Scene(home)) as scene:
        yield scene


@pytest.fixture(scope="session")
def ten_weeks(tmp_path_factory):
    with closing(Scene(tmp_path_factory.mktemp("worker") / "home")) as scene:
        scene.person.set_zone(ZONE.key)
        scene.stays(*OFFICE_DAY, days=IN_OFFICE)
        scene.stays(*HOME_DAY, days=set(WEEKDAYS) - IN_OFFICE)
        scene.stays(ALL_DAY_AT_HOME, days=set(range(-70, 0)) - set(WEEKDAYS))
        scene.person.places.set_type(scene.person.places.find("Library"), "office")
        scene.person.places.add("Gallery", *PLACES["Gallery"])
    return scene.home


@pytest.fixture
def worker(home, ten_weeks):
    shutil.copytree(ten_weeks, home)
    with closing(Scene(home)) as scene:
        yield scene
