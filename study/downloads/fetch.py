"""One file from one address, with progress, retries, a stall time-out and resume."""

import re
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader, MaxRetryError
from urllib3.util import Retry

CONNECT_SECONDS = 3.0
STALL_SECONDS = 20.0
PAUSE_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60
_FRUITLESS_TRIES = 3
_CHUNK_BYTES = 1 << 16
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}


class FetchError(Exception):
    """This address did not deliver the file."""


class _BadRangeError(requests.RequestException):
    """The server sent another part of the file than it was asked for."""


def fetch(url: str, partial: Path, most_bytes: int) -> None:
    """Complete `partial` from `url`. A try that gets further than any before it is free."""
    furthest, fruitless = _size(partial), 0
    while True:
        try:
            return _transfer(url, partial, most_bytes)
        except requests.RequestException as error:
            (reason, transient), wait = _diagnose(error), _asked_wait(error)
        fruitless = 0 if _size(partial) > furthest else fruitless + 1
        furthest = max(furthest, _size(partial))
        if not transient or fruitless == _FRUITLESS_TRIES:
            raise FetchError(reason)
        if wait > _LONGEST_WAIT_SECONDS:
            raise FetchError(f"{reason}, and it asks for a wait of {wait:,.0f} seconds")
        time.sleep(max(wait, PAUSE_SECONDS * (1 + fruitless)))


def _transfer(url: str, partial: Path, most_bytes: int) -> None:
    start = _size(partial)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(
        url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, STALL_SECONDS)
    ) as response:
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing lies beyond what is here
        response.raise_for_status()
        start, total = _place(response, partial)
        name = url.rsplit("/", 1)[-1]
        with (
            partial.open("ab") as file,
            tqdm(desc=name, total=total, initial=start, unit="B", unit_scale=True, delay=0.5) as progress,
        ):
            file.truncate(start)
            for chunk in response.iter_content(_CHUNK_BYTES):
                progress.update(file.write(chunk))
                if file.tell() > most_bytes:
                    return  # too long to be right, as verifying it will show
    if total is not None and _size(partial) < total:
        raise _BadRangeError  # some servers send a long range piece by piece


def _place(response: requests.Response, partial: Path) -> tuple[int, int | None]:
    """Where in the file the body starts, and the whole file's size if that is known."""
    # Such a body is decoded as it arrives, but its length and its range count the encoded bytes.
    is_encoded = response.headers.get("Content-Encoding", "").lower() not in ("", "identity")
    if response.status_code != HTTPStatus.PARTIAL_CONTENT:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdecimal() and not is_encoded else None
    sent = re.fullmatch(r"bytes (\d+)-\d+/(?:(\d+)|\*)", response.headers.get("Content-Range", "").lower())
    if is_encoded or sent is None or int(sent[1]) > _size(partial):
        partial.unlink(missing_ok=True)  # so that the next try asks for the whole file
        raise _BadRangeError
    return int(sent[1]), int(sent[2]) if sent[2] else None


def _asked_wait(error: requests.RequestException) -> float:
    if error.response is not None:
        with suppress(InvalidHeader, ValueError, OverflowError):
            return Retry().parse_retry_after(error.response.headers.get("Retry-After", "0"))
    return 0.0


def _diagnose(error: requests.RequestException) -> tuple[str, bool]:
    """What went wrong, and whether another try may help."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}", error.response.status_code in _TRANSIENT_STATUSES
    if isinstance(error, _BadRangeError):
        return "it sent the wrong part of the file", True
    if isinstance(error, ValueError | requests.TooManyRedirects):
        return "not a usable address", False
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection", False
    if error.args and isinstance(error.args[0], MaxRetryError):
        return "no connection", False
    return "the transfer stalled or broke off", True


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
