"""CSV that a spreadsheet opens with every text still text."""

import codecs
import csv
import re
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, BinaryIO

# A spreadsheet takes for a formula, a number or a date whatever does not start with a letter, and a few words.
_NOT_PLAIN_TEXT = re.compile(
    r"[\W\d_]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*[ -]?\d", re.IGNORECASE
)


def write_csv(file: BinaryIO, kind: Any, records: Iterable[object]) -> None:
    """Write one row for each dataclass of that kind. Excel needs the byte-order mark to read UTF-8."""
    names = [field.name for field in fields(kind)]
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(names)
    writer.writerows([_cell(getattr(record, name), name) for name in names] for record in records)


def _cell(value: object, heading: str) -> object:
    return f"'{value}" if isinstance(value, str) and heading != "time" and _NOT_PLAIN_TEXT.match(value) else value
