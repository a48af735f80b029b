"""One name at spots far apart is several places, however the records arrive."""

from itertools import permutations

import pytest

from tests.assistant.history.town import HOME, load, moment, north_of, stay

HERE, THERE = HOME, north_of(HOME, 5000)


def bean(place, day, name="Bean"):
    return stay(name, 9, 10, day, lat=place[0], lon=place[1])


def days_by_place(person):
    days = {}
    for visit in person.history.stays():
        days.setdefault(visit.building, []).append((visit.start - moment(0)).days)
    return list(days.values())


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_separate_files_keep_branches_apart_in_any_order(person, order):
    files = [[bean(HERE, 0)], [bean(THERE, 1), bean(north_of(HERE, 200), 2, "BEAN")], [bean(north_of(THERE, 30), 3)]]
    for index in order:
        load(person, files[index])
    assert days_by_place(person) == [[0, 2], [1, 3]]
    assert [(place.building.name, place.building.lat) for place in person.places.all()] in (
        [("Bean", pytest.approx(a[0])), ("Bean", pytest.approx(b[0]))] for a, b in permutations((HERE, THERE))
    )


def test_the_name_alone_means_the_first(person):
    load(person, [stay("Bean", 9, 10), bean(HERE, 1), bean(THERE, 2), stay("Bean", 9, 10, 3)])
    assert days_by_place(person) == [[0, 1, 3], [2]]


def test_a_correction_stays_with_its_branch_when_older_records_arrive(person):
    load(person, [bean(HERE, 5)])
    mine = person.places.rename(person.places.find("Bean"), "My cafe")
    load(person, [bean(THERE, 0), bean(north_of(HERE, 40), 1)])
    assert [visit.building.name for visit in person.history.stays()] == ["Bean", "My cafe", "My cafe"]
    assert person.history.stays()[-1].building == mine


def test_a_correction_outlasts_putting_a_files_coordinates_right(assistant, person):
    swapped = load(person, [bean(HERE[::-1], 0)])
    person.places.rename(person.places.find("Bean"), "My cafe")
    assistant.importer.undo(swapped.key)
    load(person, [bean(HERE, 0)])
    load(person, [bean(HERE[::-1], 1)])
    assert [visit.building.name for visit in person.history.stays()] == ["My cafe", "Bean"]


def test_a_list_names_the_branch_that_it_is_near(assistant, person, tmp_path):
    load(person, [bean(HERE, 0), bean(THERE, 1)])
    (tmp_path / "list.csv").write_text(f"building,lat,lon,type\nBean,{THERE[0]},{THERE[1]},cafe\n")
    assistant.importer.import_places(tmp_path / "list.csv")
    assert [visit.building.type for visit in person.history.stays()] == ["unknown", "cafe"]


@pytest.mark.parametrize("into", [0, 1])
def test_a_merged_place_has_the_position_of_the_one_it_went_into(person, into):
    load(person, [bean(HERE, 5), bean(THERE, 6, "Roastery")])
    buildings = [visit.building for visit in person.history.stays()]
    assert person.places.merge(buildings[1 - into], buildings[into]).lat == buildings[into].lat
    load(person, [bean(HERE, 0), bean(THERE, 1, "Roastery")])
    assert {visit.building.lat for visit in person.history.stays()} == {buildings[into].lat}


@pytest.mark.parametrize("gone", [0, 1])
def test_forgetting_a_branch_leaves_the_others_records(person, gone):
    records = [bean(HERE, 0), bean(THERE, 1), bean(north_of(HERE, 400), 2), bean(north_of(THERE, 400), 3)]
    load(person, records)
    assert person.places.forget(person.history.stays()[gone].building).records == 2
    load(person, records)
    assert days_by_place(person) == [[1 - gone, 3 - gone]]
    person.places.forget(person.history.stays()[0].building)
    load(person, records)
    assert days_by_place(person) == []
