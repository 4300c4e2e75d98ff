"""One file from one address, with progress, retries, a stall time-out and resume."""

import time
from http import HTTPStatus
from pathlib import Path

import requests
from tqdm import tqdm
from urllib3.exceptions import MaxRetryError

CONNECT_SECONDS = 3.0
STALL_SECONDS = 20.0
PAUSE_SECONDS = 0.5
_FRUITLESS_TRIES = 3
_CHUNK_BYTES = 1 << 16
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}


class FetchError(Exception):
    """This address did not deliver the file."""


def fetch(url: str, partial: Path, most_bytes: int) -> None:
    """Complete `partial` from `url`. A try that gets further than any before it is free."""
    furthest, fruitless = _size(partial), 0
    while True:
        try:
            return _transfer(url, partial, most_bytes)
        except requests.RequestException as error:
            reason, transient = _diagnose(error)
        fruitless = 0 if _size(partial) > furthest else fruitless + 1
        furthest = max(furthest, _size(partial))
        if not transient or fruitless == _FRUITLESS_TRIES:
            raise FetchError(reason)
        time.sleep(PAUSE_SECONDS * (1 + fruitless))


def _transfer(url: str, partial: Path, most_bytes: int) -> None:
    start = _size(partial)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(
        url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, STALL_SECONDS)
    ) as response:
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing lies beyond what is here
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            start = 0
        length = response.headers.get("Content-Length", "")
        total = start + int(length) if length.isdecimal() else None
        name = url.rsplit("/", 1)[-1]
        with (
            partial.open("ab" if start else "wb") as file,
            tqdm(desc=name, total=total, initial=start, unit="B", unit_scale=True, delay=0.5) as progress,
        ):
            for chunk in response.iter_content(_CHUNK_BYTES):
                progress.update(file.write(chunk))
                if file.tell() > most_bytes:
                    return  # too long to be right, as verifying it will show


def _diagnose(error: requests.RequestException) -> tuple[str, bool]:
    """What went wrong, and whether another try may help."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}", error.response.status_code in _TRANSIENT_STATUSES
    if isinstance(error, ValueError | requests.TooManyRedirects):
        return "not a usable address", False
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection", False
    if error.args and isinstance(error.args[0], MaxRetryError):
        return "no connection", False
    return "the transfer stalled or broke off", True


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
