"""Whether a table's dates, such as 01/02/2024, have the day or the month first."""

import re
from collections.abc import Iterator

from assistant.errors import AssistantError
from assistant.sources import timestamps
from assistant.sources.format import Reading
from assistant.sources.table import Header, Table

_TIME_ROLES = ("start", "end", "time", "local_time", "date", "start_date", "end_date")
_REMEDY = "Give --day-first or --month-first."


class DateOrder:
    def __init__(self, reading: Reading, header: Header) -> None:
        self.reading, self.header = reading, header
        self._day_first = reading.options.day_first

    def is_day_first(self, example: str) -> bool:
        if self._day_first is None:
            self._day_first = self._settle(example)
        return self._day_first

    def _settle(self, example: str) -> bool:
        """One date such as 13/05 settles the order for the whole file, wherever it stands."""
        file = self.reading.file
        proofs: dict[bool, str] = {}
        doubt, firsts, lasts = "", set(), set()
        for line, date in self._dates():
            first, second = int(date[1]), int(date[3])
            if len(date[4]) == 2:
                firsts.add(first)
                lasts.add(date[4])
            if min(first, second) <= 12 < max(first, second) <= 31:
                proofs.setdefault(first > 12, f"line {line} has {date[0]}")
            elif first != second and max(first, second) <= 12:
                doubt = doubt or f"line {line}: {date[0]}"
        if len(lasts) > len(firsts) and all(re.fullmatch("[0-3].", last) for last in lasts):
            raise AssistantError(
                f"{file.name} has dates such as {example} that could have the year first. Write the year in four "
                "digits, or, if it comes last, give --day-first or --month-first."
            )
        if len(proofs) == 2:
            raise AssistantError(f"{file.name} mixes two orders of day and month: {' and '.join(proofs.values())}.")
        if proofs or not doubt:
            return next(iter(proofs), True)
        if re.fullmatch(r"[\d. ]+\d{4}", example):
            self.reading.note(f"Dates such as {example} were read with the day first. --month-first changes that.")
            return True
        raise AssistantError(f"{file.name}, {doubt} could have the day or the month first. {_REMEDY}")

    def _dates(self) -> Iterator[tuple[int, re.Match[str]]]:
        """Each numeric date and its line, without the runs of rows that repeat one."""
        indexes = [index for role, index in self.header.columns.items() if role in _TIME_ROLES]
        previous = "\n"
        for line, row in Table(self.reading.file.unwatched(), self.header).rows():
            for index in indexes:
                is_new = index < len(row) and not row[index].startswith(previous)
                if is_new and (date := timestamps.NUMERIC_DATE.search(row[index])):
                    previous = date[0]
                    yield line, date
