"""Dates and times, as days from 1970. A time with a zone is taken in UTC."""

import re
from contextlib import suppress
from datetime import date

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:n]: month for month, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, 9)}
_MONTH = f"(?:{'|'.join(_MONTH_NUMBERS)})"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}[-/](?:0\d|1[0-2])|(?:0?\d|1[0-2])/(?:19|20)\d\d"
    r"|(?P<unordered>\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d)"
    rf"|(?:\d\d?(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}|{_MONTH}\.? \d\d?(?:st|nd|rd|th)?(?=\W))"
    r"[-/.,]? ?(?:\d\d){1,2}"
    rf"|{_MONTH}[- ]\d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d\d?"
)
_TIME = (
    r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zone_sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DATE = re.compile(rf"(?=.*\d){_WEEKDAY}(?P<day>{_DAY})?(?:(?(day)(?:t|,? +)){_TIME})?", re.I | re.A)
_EPOCH = date(1970, 1, 1).toordinal()


def days_of(matches: list[re.Match[str] | None], order: str) -> list[float | None]:
    """None where there is no such day. `order` (dmy, mdy or ymd) settles dates like 01/02/03."""
    written = {match["day"]: match["unordered"] for match in matches if match}
    days = {day: _day(day, order if unordered else "") if day else 0 for day, unordered in written.items()}
    return [
        None if match is None or (day := days[match["day"]]) is None else day + _seconds(match) / 86400
        for match in matches
    ]


def _day(text: str, order: str) -> int | None:
    parts = re.findall(rf"\d+|{_MONTH}", text.lower())
    if not order:
        order = "ymd" if len(parts[0]) == 4 and parts[0].isdigit() else "dmy" if parts[0].isdigit() else "mdy"
        order = order if len(parts) == 3 else "ym" if order == "ymd" else "my"
    fields = dict(zip(order, parts, strict=True))
    year = int(fields["y"])
    if len(fields["y"]) <= 2:
        year += 1900 if year >= 69 else 2000  # as POSIX has it
    with suppress(ValueError):
        month = _MONTH_NUMBERS.get(fields["m"]) or int(fields["m"])
        return date(year, month, int(fields.get("d", 1))).toordinal() - _EPOCH
    return None


def _seconds(match: re.Match[str]) -> float:
    if match["hour"] is None:
        return 0
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    minutes = 60 * hour + int(match["minute"])
    if match["zone_sign"]:
        ahead = 60 * int(match["zone_hour"]) + int(match["zone_minute"] or 0)
        minutes -= ahead if match["zone_sign"] == "+" else -ahead
    return 60 * minutes + float((match["second"] or "0").replace(",", "."))
