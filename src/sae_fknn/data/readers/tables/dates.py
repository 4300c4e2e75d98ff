"""Dates and times, as days from 1970. A time with a zone is taken in UTC."""

import re
from contextlib import suppress
from datetime import date

import numpy as np

from sae_fknn.data.readers.tables.cells import Cells, Texts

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


def read_dates(cells: Cells, column: int, notation: str | None) -> tuple[np.ndarray, str]:
    """The notation is the order (dmy, mdy or ymd) of dates such as 01/02/03, if there are any."""
    texts = cells.value_texts(column)
    matches = [DATE.fullmatch(text) for text in texts.distinct]
    unordered = {match["day"]: match[0] for match in matches if match and match["unordered"]}
    order = (
        (cells.options.date_order or _order(cells, column, texts, unordered, notation)) if unordered else ""
    )
    days: dict[str | None, int | None] = {None: 0}
    for written in {match["day"] for match in matches if match} - {None}:
        days[written] = _day(written, (order or "dmy") if written in unordered else "")
    values = [
        None if match is None or (day := days[match["day"]]) is None else day + _seconds(match) / 86400
        for match in matches
    ]
    problem = f"is not a date in the order {order}" if order else "is not a date"
    return cells.spread(column, texts, values, problem, "date_order" if order else "missing"), order


def _order(cells: Cells, column: int, texts: Texts, unordered: dict[str, str], trained: str | None) -> str:
    """The training data's order, or else the one that fits the most dates."""
    first = next(iter(unordered))
    if "." in first:
        return "dmy"  # nobody who writes points puts the month first
    if trained:
        return trained
    orders = ["mdy", "dmy", "ymd"] if "-" in first else ["mdy", "dmy"]
    readings = {order: [_day(day, order) for day in unordered] for order in orders}
    fewest = min(days.count(None) for days in readings.values())
    best = [order for order in orders if readings[order].count(None) == fewest]
    for text, *days in zip(unordered.values(), *(readings[order] for order in best), strict=True):
        if len(set(days)) > 1:
            cells.doubt(column, texts, text, f"could be {' or '.join(best)}. Set the `date_order` option")
            cells.note(f"the dates in {cells.describe(column)} are read as {best[0]}.")
            return best[0]
    return best[0] if len(best) == 1 else ""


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
