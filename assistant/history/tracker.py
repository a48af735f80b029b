"""One device's sightings, taken in order, become spans. Each step uses that sighting and earlier ones alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from assistant.geometry import metres
from assistant.history.cluster import REGION_M, VAGUE_M, Cluster, Sighting, sighting_of
from assistant.history.spans import Span
from assistant.places.locator import NOWHERE, Locator
from assistant.records import NOT_MOVED_M, Fix

SURE_RADIUS_M = 30.0  # a fix this near a stay is part of it
STAY_RADIUS_M = 50.0  # so is one this near, unless it is at the building next door
RADII_OF_ACCURACY, RADII_OF_SCATTER = 1.5, 3.5  # poor fixes reach farther, by what they claim or what they show
FOUNDING_M, FOUNDING_SCATTERS = 55.0, 4.0  # a stay this far from every known building, by both, founds a new one
ELSEWHERE_M = 200.0  # beyond drift

MIN_STAY_S = 300
BRIDGE_S = 16 * 3600  # a phone that is silent for longer may have been anywhere
LAPTOP_BRIDGE_S = 900  # a closed laptop says nothing about where it is
EXCURSION_S = 180  # fixes elsewhere for less than this, and then a return, are noise...
STRAY_M, LONE_OUTLIER_S = 350.0, 2700  # ...unless they are far off and the silence leaves time for a real trip
SPARSE_S = 7200  # a longer silence between two places is unknown, but for the half interval that a fix stands for
MAX_SPARE_S = 2700  # the most of a shorter one that goes to the stays on either side
BRISK_M_PER_S = 1.6  # over the straight line: the least of a gap that a walk can have taken
SHORT_VISIT_S = 600  # one fix in the middle of a known building, with this much spare time around it
SLOW_STAY_S = 900  # what a stay takes if its fixes do not gather at one spot

JUMP_M, FASTEST_M_PER_S = 20_000.0, 400.0  # a fix farther off than these allow is wrong...
DOUBT_S = 2700  # ...unless such fixes keep coming, in which case the earlier ones were
AT_REST_S = 1200  # a phone that only repeats its last fix for this long is not on its way


class Surroundings(Protocol):
    """What the trackers of one person share."""

    locator: Locator
    spans: list[Span]
    trackers: dict[str, Tracker]

    def offset_of(self, time: int, building: int) -> int: ...


@dataclass(slots=True)
class Tracker:
    device: str
    stay: Cluster | None = None  # has lasted long enough to count
    pending: Cluster | None = None  # the latest sightings, if they are not at `stay`
    away_since: int = 0
    away_m: float = 0.0  # the farthest that it has been from `stay` since then
    left: int = 0  # the end of its last stay
    base: tuple[float | None, float | None, int] | None = None  # where that was
    moved: int = 0
    scatter_m: float = 20.0  # how far its fixes have lately been from the middle of a stay
    interval_s: int = 0  # between its sightings of late, apart from bursts and silences
    doubted_since: int = 0  # the first of a run of fixes where it cannot have got to

    @property
    def latest(self) -> Cluster | None:
        return self.pending or self.stay

    def see(self, fix: Fix, around: Surroundings, label: str | None = None, bridge_s: int | None = None) -> None:
        """`bridge_s` is the longest silence before it that can be taken as staying put."""
        time, _, lat, lon, accuracy, access_point, network, name, room, _, _ = fix
        latest = self.pending or self.stay
        is_vague = accuracy is not None and accuracy > VAGUE_M
        if latest and lat is not None and lon is not None and latest.lat is not None and latest.lon is not None:
            distance, gap = metres(latest.lat, latest.lon, lat, lon), time - latest.last
            if distance <= JUMP_M + FASTEST_M_PER_S * gap or self._is_near_base(lat, lon):
                self.doubted_since = 0
            else:
                self.doubted_since = self.doubted_since or time
                if time - self.doubted_since < DOUBT_S:
                    return
            # Most fixes are in the middle of a settled stay and say nothing else, which leaves nothing to decide.
            says_more = is_vague or access_point or network or name or room or latest.next_room or self.pending
            if distance <= SURE_RADIUS_M and latest.firm and not says_more and gap <= (bridge_s or BRIDGE_S):
                latest.last, self.interval_s = time, _usual_interval(self.interval_s, gap)
                return
            if accuracy == NOT_MOVED_M and self._has_not_moved(fix, latest, distance, around.locator):
                self._see_again(fix, latest, around)
                return
            if accuracy and is_vague and not (name or access_point):
                self._see_vaguely(time, distance, accuracy, latest, around)
        if is_vague and not (name or access_point) and lat is not None:
            return  # it cannot found a stay or move one
        if accuracy == NOT_MOVED_M and access_point:
            fix, name = fix._replace(building=None), None  # a region may be a whole campus
        usual_s = LAPTOP_BRIDGE_S if lat is None and not name else BRIDGE_S
        self._follow(sighting_of(fix, label, around.locator), bridge_s or usual_s, around)

    def open_span(self, around: Surroundings) -> list[Span]:
        return [self._span(self.stay, self.stay.last, around)] if self.stay else []

    def settled(self, now: int) -> int:
        """No sighting from `now` on can change what this device claims before this time."""
        edges = [now - MAX_SPARE_S]
        if self.stay and now - self.stay.last <= BRIDGE_S:
            edges.append(self.stay.next_since if self.stay.next_room else self.stay.last)
        if self.pending and now - self.pending.last <= BRIDGE_S:
            edges += [self.pending.start, *([self.stay.last] if self.stay else [])]
        return min(edges)

    def interrupt(self, around: Surroundings) -> None:
        """Nothing is to be bridged over this moment."""
        around.spans += self.open_span(around)
        if self.stay:
            self.left = self.stay.last
        self.stay = self.pending = None

    def _is_near_base(self, lat: float, lon: float) -> bool:
        return self.base is not None and self.base[0] is not None and _distance(*self.base[:2], lat, lon) <= JUMP_M

    @staticmethod
    def _has_not_moved(repeat: Fix, latest: Cluster, distance: float, locator: Locator) -> bool:
        """Its coordinates would be the same across a campus, so its access point overrules them."""
        assert latest.lat is not None and latest.lon is not None
        if distance > (NOT_MOVED_M if repeat.building and repeat.building == latest.name else 2 * STAY_RADIUS_M):
            return False
        if not repeat.access_point:
            return True
        listed = locator.listed_room(repeat.access_point)
        known = locator.by_name(repeat.time, listed[0], None, None, None) if listed else NOWHERE
        if known := known or locator.known_access_point(repeat.access_point):
            return known == (latest.building or locator.known_near(latest.lat, latest.lon))
        return not (repeat.network and latest.network) or repeat.network == latest.network

    def _see_again(self, repeat: Fix, latest: Cluster, around: Surroundings) -> None:
        """A repeat keeps a stay going, or makes one of the last fix, but tells nothing new of where that is."""
        assert latest.lat is not None and latest.lon is not None
        if latest is self.pending and not repeat.access_point:
            if repeat.time - latest.first < AT_REST_S:
                latest.last = repeat.time
                return
            if not (latest.building or latest.name):  # the last fix may have been made a little short of the door
                latest.building = around.locator.known_near(latest.lat, latest.lon, ELSEWHERE_M)
        again = repeat._replace(lat=latest.lat, lon=latest.lon, accuracy_m=VAGUE_M)
        self._follow(sighting_of(again, None, around.locator), BRIDGE_S, around)

    def _follow(self, sighting: Sighting, bridge_s: int, around: Surroundings) -> None:
        time, previous = sighting.time, self.pending or self.stay
        interval = time - previous.last if previous else 0
        for cluster in (self.stay, self.pending):
            if cluster is None or time - cluster.last > bridge_s:
                continue
            distance = self._distance_within(cluster, sighting, around.locator)
            if distance is not None and (cluster is self.pending or self._never_left(time)):
                break
        else:
            cluster, distance = self._begin(sighting, around), 0.0
        self.interval_s = _usual_interval(self.interval_s, interval)
        if cluster.next_room or (sighting.room and sighting.room != cluster.room):
            self._follow_room(cluster, sighting, around)
        cluster.add(sighting)
        if cluster is self.stay:
            self.pending = None
            if not cluster.firm and sighting.lat is not None:
                self._notice_scatter(distance)
            if sighting.name and not sighting.building:
                around.locator.by_name(time, sighting.name, None, cluster.lat, cluster.lon)
        # Someone who walks slowly stays within reach for a while, but never near the middle.
        elif time - cluster.first >= (MIN_STAY_S if distance <= SURE_RADIUS_M else SLOW_STAY_S):
            self._confirm(cluster, time, around)
        elif self.stay and time - self.away_since >= EXCURSION_S and self.away_m > ELSEWHERE_M:
            self._leave(time, around)

    def _notice_scatter(self, distance: float) -> None:
        self.scatter_m += ((distance if distance < STAY_RADIUS_M else STAY_RADIUS_M) - self.scatter_m) / 32

    def _distance_within(self, cluster: Cluster, sighting: Sighting, locator: Locator) -> float | None:
        """How far the sighting is from the cluster's middle, or None if it is somewhere else."""
        if sighting.building and cluster.building:
            return 0.0 if sighting.building == cluster.building else None
        if sighting.lat is None or sighting.lon is None or cluster.lat is None or cluster.lon is None:
            return 0.0 if cluster.shares_a_building_with(sighting, locator) else None
        distance = metres(cluster.lat, cluster.lon, sighting.lat, sighting.lon)
        if distance <= SURE_RADIUS_M:
            return distance
        if sighting.name and sighting.name == cluster.name:
            is_near = distance <= REGION_M
        else:
            is_near = (
                distance <= STAY_RADIUS_M
                or distance <= RADII_OF_ACCURACY * sighting.accuracy_m
                or (cluster is self.stay and distance <= RADII_OF_SCATTER * self.scatter_m)
            )
        if not is_near:
            return None
        next_door = cluster.building and locator.known_near(sighting.lat, sighting.lon) not in (
            NOWHERE,
            cluster.building,
        )
        return None if next_door else distance

    def _see_vaguely(self, time: int, distance: float, accuracy: float, latest: Cluster, around: Surroundings) -> None:
        """It can show that the device has gone, or agree that it is still there."""
        silence = time - latest.last
        if distance > 3 * accuracy + ELSEWHERE_M and silence > EXCURSION_S:
            self.interrupt(around)
        elif distance <= min(accuracy, 2 * ELSEWHERE_M) and latest is self.stay and silence <= SPARSE_S:
            latest.last = time

    def _never_left(self, time: int) -> bool:
        if self.pending is None or self.stay is None or self.away_m <= ELSEWHERE_M:
            return True
        brief = self.pending.last - self.away_since < EXCURSION_S
        return brief and (self.away_m <= STRAY_M or time - self.stay.last <= LONE_OUTLIER_S)

    def _begin(self, sighting: Sighting, around: Surroundings) -> Cluster:
        """A new cluster. Between sparse fixes, the time not needed for the walk goes to the stays on either side."""
        time, lat, lon, latest = sighting.time, sighting.lat, sighting.lon, self.latest
        spare = _spare_time(latest, sighting, self.interval_s) if latest and self.interval_s > MIN_STAY_S else 0
        if spare and self.pending and self._is_short_visit(self.pending, spare // 2, around.locator):
            self._confirm(self.pending, time, around)
        if latest and time - latest.last > BRIDGE_S:
            self.interrupt(around)
        elif self.stay and time - self.stay.last > BRIDGE_S:
            self._close(self.stay, self.stay.last, time, around)
        if self.stay and not self.pending:
            spare //= 2
            self.away_since, self.away_m, self.left = time, 0.0, self.stay.last + spare
        elif self.stay and self.pending and self.pending.first == self.away_since < time:
            self.left += self.left - self.stay.last  # that fix was only on the way, so its half goes back
        if self.stay:
            self.away_m = max(self.away_m, _distance(self.stay.lat, self.stay.lon, lat, lon))
        self.base = self.base or (lat, lon, sighting.building)
        estimated = spare > 0 or bool(self.pending and self.pending.estimated)
        self.pending = Cluster(time, time, max(time - spare, self.left), sighting.offset, estimated)
        self.pending.room, self.pending.access_point = sighting.room, sighting.access_point
        return self.pending

    @staticmethod
    def _is_short_visit(cluster: Cluster, pad: int, locator: Locator) -> bool:
        """One fix at a known building is a visit, if the fixes around it leave that much more time than the walk."""
        if cluster.lat is None or cluster.lon is None or cluster.last + pad - cluster.start < SHORT_VISIT_S:
            return False
        return bool(locator.known_near(cluster.lat, cluster.lon, SURE_RADIUS_M))

    def _follow_room(self, cluster: Cluster, sighting: Sighting, around: Surroundings) -> None:
        time, room = sighting.time, sighting.room
        if cluster.room_change_due(time) and (room == cluster.next_room or cluster.last > cluster.next_since):
            start = cluster.start
            if cluster is self.stay:
                around.spans.append(self._span(cluster, cluster.next_since, around))
            cluster.change_room()
            if cluster is not self.stay:
                cluster.start = start
            else:
                self._make_room(cluster, time, around.locator)
        if room:
            cluster.notice_room(time, room, sighting.access_point, around.locator)

    def _confirm(self, cluster: Cluster, time: int, around: Surroundings) -> None:
        locator = around.locator
        if cluster.name:
            cluster.building = locator.by_name(time, cluster.name, None, cluster.lat, cluster.lon)
        if not cluster.building and cluster.lat is not None and cluster.lon is not None:
            radius = max(FOUNDING_M, FOUNDING_SCATTERS * self.scatter_m)
            cluster.building = locator.by_position(time, cluster.lat, cluster.lon, radius_m=radius)
        if not cluster.building and cluster.access_point:
            beside = self._companion(time, around)
            cluster.building = locator.by_access_point(time, cluster.access_point, cluster.network, beside)
        if (stay := self.stay) and stay.building == cluster.building and self.away_m <= ELSEWHERE_M:
            self._close(stay, cluster.start, time, around)  # the other end of one building
        elif stay:
            self._leave(time, around)
        lat, lon, building = self.base or (None, None, NOWHERE)
        if building != cluster.building and _distance(lat, lon, cluster.lat, cluster.lon) > ELSEWHERE_M:
            self.moved = cluster.start if building or lat is not None else self.moved
        self.stay, self.pending, self.base = cluster, None, (cluster.lat, cluster.lon, cluster.building)
        self._make_room(cluster, time, locator)

    @staticmethod
    def _make_room(stay: Cluster, time: int, locator: Locator) -> None:
        """As soon as it is entered, so that rooms are numbered alike in every store."""
        locator.room(stay.building, stay.room)
        if stay.access_point:
            locator.by_access_point(time, stay.access_point, stay.network, stay.building)

    def _companion(self, time: int, around: Surroundings) -> int:
        """Where a device with coordinates is, if it has come there since this one was last anywhere else."""
        for other in sorted(around.trackers.values(), key=lambda tracker: (-tracker.moved, tracker.device)):
            stay = other.stay
            if other is not self and stay and stay.lat is not None and not other.pending:
                present = time - stay.last <= SPARSE_S and other.moved >= self.left - MAX_SPARE_S
                return stay.building if present else NOWHERE
        return NOWHERE

    def _leave(self, time: int, around: Surroundings) -> None:
        if stay := self.stay:
            self._close(stay, self.left, time, around)
            if self.away_m > ELSEWHERE_M and stay.lat is not None:
                self.moved = self.left
                around.spans.append(
                    Span(self.left, self.left, NOWHERE, NOWHERE, 0, None, False, self.device, self.moved)
                )

    def _close(self, stay: Cluster, end: int, time: int, around: Surroundings) -> None:
        around.spans.append(self._span(stay, end, around))
        if stay.lat is not None and stay.lon is not None:
            around.locator.vicinity.learn(time, stay.building, stay.lat, stay.lon, stay.weight)
        self.stay, self.left = None, end

    def _span(self, stay: Cluster, end: int, around: Surroundings) -> Span:
        if stay.offset is None:
            stay.offset = around.offset_of(stay.start, stay.building)
        room = around.locator.room(stay.building, stay.room)
        building = stay.building if stay.start < end else NOWHERE
        return Span(stay.start, end, building, room, stay.offset, None, stay.estimated, self.device, self.moved)


def _distance(lat: float | None, lon: float | None, other_lat: float | None, other_lon: float | None) -> float:
    """Two places that cannot be compared are taken to be far apart."""
    if lat is None or lon is None or other_lat is None or other_lon is None:
        return 2 * ELSEWHERE_M
    return metres(lat, lon, other_lat, other_lon)


def _usual_interval(usual_s: int, gap_s: int) -> int:
    """A longer gap counts at once. Shorter ones wear it down by the time that they cover, so a burst does not."""
    return usual_s if gap_s > SPARSE_S else gap_s if gap_s > usual_s - gap_s else usual_s - gap_s


def _spare_time(before: Cluster, sighting: Sighting, interval_s: int) -> int:
    """How much of the gap up to this sighting the stays on either side share, if fixes had been `interval_s` apart."""
    gap = sighting.time - before.last
    if not MIN_STAY_S < gap <= BRIDGE_S or sighting.lat is None or before.lat is None:
        return 0
    most = 3 * interval_s if gap <= SPARSE_S else interval_s
    walk = _distance(before.lat, before.lon, sighting.lat, sighting.lon) / BRISK_M_PER_S
    return int(min(max(gap - walk, 0), most, MAX_SPARE_S))
