"""Adding, listing, replacing and removing maps."""

import bz2
import gzip
import json
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import osmium
import pytest

from assistant import Assistant
from tests.assistant.maps.extracts import Extract


def town(path, street="Mill Lane"):
    extract = Extract()
    extract.house(0, 0, street, "1", "Ashby", name="Café [b]Noir", amenity="cafe")
    return extract.write(path)


def as_pbf(xml):
    with osmium.SimpleWriter(pbf := xml.with_suffix(".osm.pbf")) as writer:
        for each in osmium.FileProcessor(xml):
            writer.add(each)
    return pbf


def test_regions_are_added_listed_replaced_and_removed(cli, tmp_path, assistant):
    assert "geofabrik" in cli("map").stdout
    assert "OpenStreetMap contributors" in cli("map", "add", town(tmp_path / "Ashby-260101.osm")).stdout
    cli("map", "add", town(tmp_path / "other.osm", "Rope Walk"), "--name", "../Holiday")
    assert assistant.maps.find("1 Mill Lane") and assistant.maps.find("1 Rope Walk")
    assert "Replaced ashby" in cli("map", "add", town(tmp_path / "ashby-latest (1).osm", "New Road")).stdout
    assert assistant.maps.find("1 New Road") and not assistant.maps.find("1 Mill Lane")
    listed = [json.loads(line) for line in cli("map", "list", "--json").stdout.splitlines()]
    assert [(each["name"], each["addresses"], each["venues"]) for each in listed] == [
        ("ashby", 1, 1),
        ("holiday", 1, 1),
    ]
    assert "1 Rope Walk: 50.00000, 10.00000" in cli("map", "find", "1 rope walk").stdout
    assert "several" not in cli("map", "find", "2 Rope Walk", ok=False).stderr
    cli("map", "remove", "holiday")
    assert not assistant.maps.find("1 Rope Walk")
    assert "no map called" in cli("map", "remove", "holiday", ok=False).stderr


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lambda xml: b"\xef\xbb\xbf" + xml, None])
def test_a_format_is_known_by_its_content(assistant, tmp_path, pack):
    xml = town(tmp_path / "town.osm")
    (file := tmp_path / "download").write_bytes(pack(xml.read_bytes()) if pack else as_pbf(xml).read_bytes())
    assert assistant.maps.add(file).addresses == 1


def test_ways_may_come_before_their_nodes_as_from_overpass(assistant, tmp_path):
    (extract := Extract()).square(0, 0, 20, addr_street="Mill Lane", addr_housenumber="1")
    lines = extract.write(file := tmp_path / "export.osm").read_text().splitlines()
    file.write_text("\n".join([*lines[:2], *reversed(lines[2:-1]), lines[-1]]))
    assistant.maps.add(file)
    assert assistant.maps.find("1 Mill Lane").lat == pytest.approx(50)


def test_a_wrong_or_damaged_file_changes_nothing(cli, tmp_path, home):
    xml = town(tmp_path / "town.osm")
    cli("map", "add", xml)
    before = {path: path.read_bytes() for path in (home / "maps").iterdir()}
    whole, pbf = xml.read_bytes(), as_pbf(xml).read_bytes()
    bad = [b"", b"lat,lon\n1,2\n", b"<html>Not found</html>", b'<osm version="0.6"/>', whole[:-20], pbf[:-20]]
    bad += [gzip.compress(whole)[:-30], pbf[:90] + b"x" * 20 + pbf[110:], whole.replace(b'"50.0', b'"x')]
    for content in [*bad, whole.replace(b"<osm ", b"<osmChange ").replace(b"/osm>", b"/osmChange>")]:
        xml.write_bytes(content)
        assert cli("map", "add", xml, ok=False).stderr.startswith("Error: town.osm ")
    assert "no file" in cli("map", "add", tmp_path, ok=False).stderr
    assert {path: path.read_bytes() for path in (home / "maps").iterdir()} == before


def test_a_kill_leaves_the_old_map_and_the_next_run_clears_up(assistant, tmp_path, home):
    assistant.maps.add(town(tmp_path / "town.osm"))
    script = """import os, sys; from assistant import Assistant
Assistant().maps.add(sys.argv[1], progress=lambda task, *_: task.startswith("Indexing") and os._exit(9))"""
    assert subprocess.run([sys.executable, "-c", script, town(tmp_path / "town.osm", "New Road")]).returncode == 9
    assert assistant.maps.find("1 Mill Lane") and len(list((home / "maps").iterdir())) == 2
    assistant.maps.add(tmp_path / "town.osm")
    assert assistant.maps.find("1 New Road") and [path.name for path in (home / "maps").iterdir()] == ["town.db"]


def test_a_map_that_goes_bad_is_named_and_the_others_still_serve(cli, assistant, tmp_path, home):
    assistant.maps.add(town(tmp_path / "a.osm"))
    assistant.maps.add(town(tmp_path / "b.osm", "Rope Walk"))
    (home / "maps" / "a.db").write_bytes(b"garbage" * 999)
    assert assistant.maps.find("1 Rope Walk") and "a: It is damaged" in cli("map", "list").stderr
    assert "a: It is damaged" in cli("doctor", ok=False).stdout


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
def test_an_extract_that_unpacks_too_far_is_refused(cli, tmp_path, pack):
    (file := tmp_path / "town.osm.gz").write_bytes(pack(town(tmp_path / "town.osm").read_bytes() + b" " * 2**21))
    assert "250 times its size" in cli("map", "add", file, ok=False).stderr


def test_a_url_is_downloaded(cli, tmp_path, monkeypatch):
    as_pbf(town(tmp_path / "ashby-latest.osm"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert "Added ashby: 1 addresses" in cli("map", "add", f"{url}/ashby-latest.osm.pbf?x=1").stdout
        assert "HTTP 404" in cli("map", "add", f"{url}/missing.osm.pbf", ok=False).stderr
        monkeypatch.setattr("assistant.maps.download.MOST_BYTES", 100)
        assert "larger than the limit" in cli("map", "add", f"{url}/ashby-latest.osm.pbf", ok=False).stderr
        server.shutdown()


def test_maps_are_private_and_in_no_backup(cli, tmp_path, home):
    with Assistant(home) as assistant, assistant.person("ana", create=True):
        assistant.maps.add(town(tmp_path / "ashby.osm"))
    cli("backup", tmp_path / "backup.zip")
    assert not [
        name for name in zipfile.ZipFile(tmp_path / "backup.zip").namelist() if "ashby" in name or "map" in name
    ]
    assert not (home / "maps" / "ashby.db").stat().st_mode & 0o077
