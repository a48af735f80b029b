"""How much a calendar may hold. Each limit is well above a busy working life's; see docs/limits.md."""

MAX_BYTES = 64 * 2**20  # of a file, a folder, an unpacked archive or a download
MAX_EVENTS = 100_000
MAX_OCCURRENCES_OF_RULE = 100_000
MAX_TIMES_A_DAY = 96  # that one rule lists
MAX_POSITIONS = 12  # in its BYSETPOS
MAX_OCCURRENCES = 1_000_000  # of one calendar, up to the horizon
MAX_LINES = 20_000  # of one event, unfolded
MAX_DATES = 100_000  # listed by one event, as exceptions or additions
MAX_ONWARD_CHANGES = 1_000  # of one series, that each change an occurrence and all after it
MAX_ZONES = 1_000  # defined by one file
MAX_ZONE_TEXT = 100_000  # bytes that define one; all of London's history takes 14,000
MAX_ZONE_CHANGES = 5_000  # of its clocks, by rules
MAX_TEXT = 500  # characters kept of a title or a location
MAX_LOCATION = 2000  # characters read of a location, with its links; also of one that is typed
MAX_TAGS = 2_000_000  # of one CalDAV answer, with their attributes; listing an event takes about 16

TOO_LARGE = f"is larger than the limit of {MAX_BYTES // 2**20} MiB"
TOO_MANY_EVENTS = f"has more than the limit of {MAX_EVENTS:,} events"
