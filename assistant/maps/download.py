"""Downloading an extract, to a file, however long that takes."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

from assistant.errors import FetchError
from assistant.progress import Progress
from assistant.web import Web

MOST_BYTES = 16 * 2**30  # the largest country takes about 12


def download(url: str, to: Path, progress: Progress) -> None:
    """It leaves half of the disk's free space, since reading the extract takes some too."""
    room = shutil.disk_usage(to.parent).free // 2
    limit = f"the limit of {MOST_BYTES // 2**30} GiB" if room > MOST_BYTES else "half of the disk's free space"
    try:
        with Web() as web, web.stream(url) as response, to.open("wb") as file:
            if response.status_code != 200:
                raise FetchError(f"did not give the map (HTTP {response.status_code})")
            size = int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_raw():
                if max(size, response.num_bytes_downloaded) > min(room, MOST_BYTES):
                    raise FetchError(f"has a map that is larger than {limit}. Choose a smaller region")
                file.write(chunk)
                progress("Downloading the map", response.num_bytes_downloaded, size or None)
    except FetchError as error:
        raise error.of(urlsplit(url).hostname or "That URL") from None
