"""Sound inputs to start from."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path

from benchmarks.checks import files

_FIXTURES = {
    path.name: path.read_bytes() for path in sorted(Path(__file__).parents[2].glob("tests/sources/fixtures/*"))
}
_PHONE, _AP = "02:1a:2b:3c:4d:01", "AP 192.0.2.21-02:00:00:aa:00:21-LIB-1"


def _encoded(*texts: str) -> list[bytes]:
    return [text.encode() for text in texts]


def _zipped(name: str, content: bytes) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


HISTORIES = [
    *_FIXTURES.values(),
    *_encoded(
        "record,start,end,building,room,lat,lon,accuracy,place_key,access_point,note,user\n"
        'stay,2025-03-14T09:00:00+01:00,2025-03-14T10:00:00+01:00,\'=Café,101,50.71,-6.02,,k,,"a\nb",ana\n'
        "fix,2025-03-15T09:00:00Z,,,,50.72,6.03,12.5,,02:00:00:00:01:10,,ana\n",
        "date;time;duration (min);place;timezone;coordinates\n25/03/2025;9:00 PM;90;Gym;Europe/Berlin;50°30'N, 6°E\n"
        "45730;09:00-10:30;1:30;Lab;PDT;POINT (6.0 50.7)\n",
        '{"__REALTIME_TIMESTAMP":"1741939200000000","_BOOT_ID":"a","_HOSTNAME":"h","SYSLOG_IDENTIFIER":"wpa_supplicant",'
        '"MESSAGE":"CTRL-EVENT-CONNECTED - Connection to 02:00:00:00:01:10 completed"}\n',
        '[{"createdAt":1741939200,"timeZoneOffset":60,"shout":"a","venue":{"id":"4b","name":"Café",'
        '"location":{"lat":50.7,"lng":6.1},"categories":[{"name":"Gym","primary":true}]}}]',
    ),
]
_FIXES = _FIXTURES["fixes.csv"]
ARCHIVES = [gzip.compress(_FIXES, mtime=0), bz2.compress(_FIXES), lzma.compress(_FIXES), _zipped("é", _FIXES)]
ARCHIVES.append(_zipped("inner", ARCHIVES[-1]))
WORKBOOK = files.workbook(
    [
        ("date", "time", "duration", "place", "lat", "lon"),
        (datetime.fromisoformat("2025-03-14"), time(9, 30), timedelta(minutes=90), "Café", 50.7, 6.0),
        (datetime.fromisoformat("2025-03-15T10:00"), "10:00", 45, "=1+1", True, None),
    ]
)
SHEETS = [zipfile.ZipFile(io.BytesIO(WORKBOOK)).read(files.SHEET)]
ROSTERS = _encoded(
    'user,calendar,push,listings,zone\nana,off,"json://127.0.0.1/a; ntfy://127.0.0.1/b",,Europe/Berlin\nben,,off,,\n',
    "E-mail;Timezone;Notes\nalex@campus.edu;UTC+2;a\nCAMPUS\\sam;;\n",
)
MAPS = [
    files.extract(3, 50.7, 6.1).replace(
        b"</osm>",
        """<node id="4" lat="50.7" lon="6.11"><tag k="place" v="town"/><tag k="name" v="Aue"/></node>
<way id="5"><nd ref="1"/><nd ref="3"/><tag k="highway" v="residential"/><tag k="name" v="Mill Lane"/></way>
<way id="6"><nd ref="1"/><nd ref="3"/><nd ref="4"/><nd ref="1"/><tag k="amenity" v="cafe"/><tag k="name" v="Café Ost"/>
<tag k="addr:housenumber" v="12;14a"/><tag k="addr:postcode" v="52062"/><tag k="addr:city" v="Aue"/></way>
<relation id="7"><member type="way" ref="6" role="outer"/><tag k="type" v="boundary"/><tag k="name" v="Aue"/>
<tag k="boundary" v="administrative"/><tag k="admin_level" v="8"/></relation></osm>""".encode(),
    )
]
LOCATIONS = _encoded(
    *("2 Mill Lane, 52062 Aue", "Café Ost (2nd floor), Mill Ln. 12-14a", "50.7001, 6.1000", "50°42'0.5\"N 6°6'E"),
    *("https://www.google.com/maps/place/Caf%C3%A9+Ost/@50.7,6.1,17z/data=!3d50.7!4d6.1", "geo:50.7,6.1?q=Ost"),
)
_STATE = {"entity_id": "person.ana", "state": "home", "last_changed": "2026-09-30T09:00:00+00:00"}
_STATE |= {
    "last_updated": _STATE["last_changed"],
    "attributes": {"latitude": 50.7, "longitude": 6.1, "gps_accuracy": 9},
}
# Each is the answer to every request.
SERVER_ANSWERS = {
    "home-assistant": [[_STATE, _STATE | {"state": "Gym", "last_changed": "2026-09-30T10:00:00+00:00"}]],
    "dawarich": [{"timestamp": 1790758800, "latitude": "50.7", "longitude": "6.1", "accuracy": 9, "in_regions": ["A"]}],
    "owntracks": {"results": ["2026-09.rec"], "data": [{"_type": "location", "tst": 1790758800, "lat": 50, "lon": 6}]},
}
LISTS = [
    _FIXTURES["places.csv"],
    *_encoded(
        'Rooms\nbuilding;room;capacity\nLibrary;;1.200\nLibrary;A 1;"30,00"\n', "login\nalex\nCAMPUS\\sam\n# jo\n"
    ),
]
LOGS = _encoded(
    *(
        f"{first} wlc1 stm[41]: <501100> <41> <NOTI> <wlc1 192.0.2.1>  Assoc success: {_PHONE}: {_AP}\n"
        f"{first} wlc1 authmgr[4]: <522008> <4> <NOTI> <wlc1 192.0.2.1>  User Authentication Successful: "
        f"username=alex@campus.edu MAC={_PHONE} IP=198.51.100.7 role=student VLAN=10 AP=LIB-1 SSID=eduroam\n"
        f"{last} wlc1 stm[41]: <501080> <41> <NOTI> <wlc1 192.0.2.1>  Deauth to sta: {_PHONE}: Ageout {_AP} roamed\n"
        for first, last in (
            ("Nov  2 01:30:00", "Nov  2 03:00:00 2025"),
            ("2025-03-03T09:00:00.123-05:00", "2025-03-03T10:00:00.5-05:00"),
        )
    ),
    f'Mon Mar  3 10:00:00 2025\n\tAcct-Status-Type = Stop\n\tUser-Name = "alex"\n\tCalling-Station-Id = "{_PHONE}"\n'
    '\tCalled-Station-Id = "02-00-00-AA-00-21:eduroam"\n\tAcct-Session-Time = 3600\n\tAcct-Delay-Time = 3\n'
    "\tTimestamp = 1741014000\n\n",
    f"Mar  3 09:00:00 lib hostapd: wlan0: AP-STA-CONNECTED {_PHONE}\n"
    f"Mar  3 09:00:01 lib hostapd: wlan0: STA {_PHONE} IEEE 802.1X: STA identity 'alex'\n"
    f"Mar  3 10:00:00 lib hostapd[7]: wlan0: STA {_PHONE} IEEE 802.11: disassociated\n",
)
_EVENTS = (
    """BEGIN:VTIMEZONE\nTZID:Own zone\nBEGIN:STANDARD\nDTSTART:16010101T030000\nTZOFFSETFROM:+0200\nTZOFFSETTO:+0100
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10\nEND:STANDARD\nBEGIN:DAYLIGHT\nDTSTART:20250330T020000\nTZOFFSETFROM:+0100
TZOFFSETTO:+0200\nRDATE:20260329T020000\nEND:DAYLIGHT\nEND:VTIMEZONE
BEGIN:VEVENT\nSUMMARY:Review\nDTSTART;TZID=Own zone:20261005T090000\nDTEND;TZID="(UTC+01:00) Berlin":20261005T100000
END:VEVENT""",
    """X-WR-TIMEZONE:Europe/Berlin\nBEGIN:VEVENT\nUID:a\nSUMMARY:Seminar\nDTSTART;TZID=America/New_York:20261005T090000
DURATION:PT1H\nRRULE:FREQ=WEEKLY;INTERVAL=1;BYDAY=MO,TH;UNTIL=20261201T000000Z\nEXDATE:20261008T130000Z,20261015T130000Z
RDATE;VALUE=PERIOD:20261010T010000Z/PT2H\nEND:VEVENT\nBEGIN:VEVENT\nUID:a\nSUMMARY:Seminar\nSEQUENCE:1
RECURRENCE-ID;RANGE=THISANDFUTURE:20261012T130000Z\nDTSTART:20261012T150000Z\nEND:VEVENT""",
    """X-WR-CALNAME:ana@example.org\nBEGIN:VEVENT\nSUMMARY:Café [chat]\nDTSTART:20261005T140000
LOCATION:Rm. 115\\, Curie Hall (or https://zoom.us/j/1 Meeting ID: 12 34)\nDESCRIPTION:Join meet.google.com/a-b
  c\nGEO:48.1;11.5\nX-APPLE-STRUCTURED-LOCATION;X-TITLE="Curie":geo:48.1,11.5\nX-APPLE-TRAVEL-DURATION:PT15M
ATTENDEE;ROLE=OPT-PARTICIPANT;PARTSTAT=TENTATIVE:mailto:ana@example.org
BEGIN:VALARM\nTRIGGER;RELATED=END:-PT10M\nEND:VALARM\nEND:VEVENT""",
    """METHOD:PUBLISH\nBEGIN:VEVENT\nSUMMARY:Bins\nDTSTART;VALUE=DATE:20260903\nDTEND;VALUE=DATE:20260904
RRULE:FREQ=MONTHLY;BYDAY=TU,WE;BYSETPOS=2\nRRULE:FREQ=DAILY;COUNT=3;BYHOUR=9\nEXDATE;VALUE=DATE:20261007\nEND:VEVENT""",
)
CALENDARS = _encoded(*(f"BEGIN:VCALENDAR\n{events}\nEND:VCALENDAR\n" for events in _EVENTS))
CALENDAR_ARCHIVES = [_zipped("é.ics", CALENDARS[-1])]
CALDAV_ANSWER = (  # to every request
    b"""<?xml version="1.0" encoding="UTF-8"?><multistatus xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav">
<response><href>/ana/work/</href><propstat><prop><displayname>Work</displayname>
<current-user-principal><href>/ana/</href></current-user-principal>
<c:calendar-home-set><href>https://dav.invalid:443/ana/</href></c:calendar-home-set>
<c:calendar-user-address-set><href>mailto:ana@example.org</href></c:calendar-user-address-set>
<resourcetype><collection/><c:calendar/></resourcetype><getctag xmlns="http://calendarserver.org/ns/">7</getctag>
<c:supported-calendar-component-set><c:comp name="VEVENT"/></c:supported-calendar-component-set>
</prop><status>HTTP/1.1 200 OK</status></propstat></response>
<response><href>/ana/work/a%40b.ics</href><propstat><prop><getetag>"1"</getetag><resourcetype/><c:calendar-data>"""
    + CALENDARS[-1]
    + b"</c:calendar-data></prop></propstat></response></multistatus>"
)
GEOCODER_ANSWERS = _encoded(
    '{"features": [{"geometry": {"coordinates": [6.1, 50.7]}, "properties": {"name": "Café Ost", "osm_key": "amenity",'
    ' "osm_value": "cafe", "housenumber": "2;12-14a", "street": "Mill Lane", "city": "Aue", "postcode": "52062"}}]}',
    '[{"lat": "50.7", "lon": "6.1", "class": "place", "type": "house", "name": "",'
    ' "address": {"house_number": "2", "road": "Mill Lane", "town": "Aue", "postcode": "52062"}}]',
)
MESSAGES = [
    _FIXTURES["overland.json"],
    *_encoded(*map(json.dumps, json.loads(_FIXTURES["owntracks.json"])["data"])),
]
WIFI_STATUS = _encoded(
    "no:x:02\\:00\\:00\\:00\\:00\\:02\nyes:a\\:b:02\\:00\\:00\\:00\\:00\\:01\n",
    "Connected to 02:00:00:00:00:01 (on wlan0)\n\tSSID: Caf\\xc3\\xa9\n",
    "    SSID     : eduroam\n    AP BSSID : 02:00:00:00:00:01\n",
    "02:0:0:0:0:1 eduroam\n",
)
TIMES = _encoded(
    *("2025-03-14T21:05:00.5+01:00", "14/03/25 9:05 p.m. EST", "Fri Mar 14 21:05:00 GMT+0530 2025", "45730.878"),
    *("1,741,939,200", "20250314T210500Z", "2025年3月14日 下午 9:05", "14. 3. 2025, 21.05 Europe/Berlin", "now"),
    *("tomorrow at 9.30pm", "friday noon UTC+2", "14 May 2013", "America/New_York", "UTC-03:30", "2026-W20-4"),
)
