"""WEKA's ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rarebird.data import limits
from rarebird.data.cells import Cells
from rarebird.data.options import ReadOptions
from rarebird.data.readers import _delimited
from rarebird.data.readers._text import read_text
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, suggest
from rarebird.spelling import key

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}},]|[^\s{{}},'"%][^\s{{}},%]*|['"]""")
_SPECIAL = re.compile(r"""['"{}%]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "EEE": "%a",
    "Z": "%z",
    "X": "%z",
    "XXX": "%z",
}

Row = list[str | None]


@dataclass
class _Attribute:
    name: str
    type: str
    levels: list[str] = field(default_factory=list)
    pattern: str = "yyyy-MM-dd'T'HH:mm:ss"

    @property
    def zero(self) -> str | None:
        """What a sparse row means by leaving this attribute out."""
        return self.levels[0] if self.levels else "0" if self.type == "numeric" else None


def read(path: Path, options: ReadOptions) -> Table:
    text = read_text(path, options.encoding)
    if ".dat" in path.name.lower() and not re.search(r"(?im)^\s*@attribute", text[:100_000]):
        return _delimited.read(path, options)
    lines = _lines(text)
    attributes, declared = _header(lines)
    zeros = [attribute.zero for attribute in attributes]
    rows: list[Row] = []
    numbers, weights = [], []
    for number, line in lines:
        limits.check_shape(len(rows) + 1, len(zeros), limits.SHEET_CELLS)
        try:
            row, weight = _row(line, zeros)
        except ValueError as error:
            raise RarebirdError(f"Line {number:,}: {error}") from error
        numbers.append(number)
        rows.append(row)
        weights.append(weight)
    by_attribute = zip(attributes, zip(*rows, strict=True), strict=bool(rows))
    columns = [_cells(attribute, values, numbers) for attribute, values in by_attribute]
    table = Table.of([a.name for a in attributes][: len(columns)], columns)
    table.weights = np.array(weights) if len(set(weights)) > 1 else None
    table.default_target = _default_target(path, attributes, declared)
    return table


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if (line := line.strip()) and not line.startswith("%"):
            yield number, line


def _tokens(line: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise ValueError("a quotation mark is not closed.")
    return tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if "\\" not in token:
        return token[1:-1]
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _fields(tokens: list[str]) -> list[str]:
    """Values parted by commas, which may then hold spaces, or else parted by spaces."""
    if "," not in tokens:
        return tokens
    if len(tokens) % 2 and tokens.count(",") == tokens[1::2].count(",") == len(tokens) // 2:
        return tokens[::2]
    fields: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            fields.append([])
        else:
            fields[-1].append(token)
    return [" ".join(parts) for parts in fields]


def _header(lines: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], dict[str, list[str]]]:
    attributes: list[_Attribute] = []
    declared: dict[str, list[str]] = {}
    for number, line in lines:
        try:
            keyword, *rest = (
                [line.split()[0], line] if "@relation" in line[:9].lower() else _tokens(line)
            )
            keyword = keyword.lower()
            if keyword == "@data" and attributes:
                return attributes, declared
            if keyword == "@attribute":
                attributes.append(_attribute(rest))
            elif keyword in ("@relation", "@inputs", "@input", "@outputs", "@output"):
                declared[keyword.rstrip("s")] = [_unquote(name) for name in _fields(rest) if name]
            else:
                raise ValueError("expected @relation, @attribute or, after those, @data.")
        except ValueError as error:
            raise RarebirdError(f"Line {number:,}: {error}") from error
        limits.check_shape(0, len(attributes))
    raise RarebirdError("It has no @data line.")


def _attribute(tokens: list[str]) -> _Attribute:
    if len(tokens) < 2:
        raise ValueError("an @attribute needs a name and a type.")
    name, kind = _unquote(tokens[0]), tokens[1].lower().partition("[")[0]
    if kind == "{" and tokens[-1] == "}":
        return _Attribute(name, "nominal", [_unquote(v) for v in _fields(tokens[2:-1]) if v])
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric")
    if kind == "date" and len(tokens) > 2:
        return _Attribute(name, kind, pattern=" ".join(map(_unquote, tokens[2:])))
    if kind in ("date", "string"):
        return _Attribute(name, kind)
    raise ValueError(f"{name!r} must be numeric, string, date or a {{list}}, not {tokens[1]!r}.")


def _value(token: str) -> str | None:
    return None if token in ("?", "<null>", "") else _unquote(token)


def _row(line: str, zeros: Row) -> tuple[Row, float]:
    weight = 1.0
    if "," in line and not _SPECIAL.search(line):
        fields = [part.strip() for part in line.split(",")]
    else:
        tokens = _tokens(line)
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
            weight = float(tokens[-2])
            if not 0 <= weight < np.inf:
                raise ValueError(f"a row's weight must be 0 or more, not {weight}.")
            tokens = tokens[: -4 if tokens[-4] == "," else -3]
        if tokens[:1] == ["{"]:
            return _sparse_row(tokens, zeros), weight
        fields = _fields(tokens)
    if len(fields) == len(zeros) + 1 and not fields[-1]:
        fields.pop()
    if len(fields) != len(zeros):
        raise ValueError(f"it has {len(fields)} values for {len(zeros)} attributes.")
    return [_value(token) for token in fields], weight


def _sparse_row(tokens: list[str], zeros: Row) -> Row:
    pairs = [token for token in tokens[1:-1] if token != ","]
    if tokens[-1] != "}" or len(pairs) % 2:
        raise ValueError("a sparse row is written {index value, index value}.")
    row = zeros.copy()
    for index, token in zip(pairs[::2], pairs[1::2], strict=True):
        if not index.isdecimal() or int(index) >= len(row):
            raise ValueError(f"{index!r} is not an attribute's index (0 to {len(row) - 1}).")
        row[int(index)] = _value(token)
    return row


def _cells(attribute: _Attribute, values: tuple[str | None, ...], lines: list[int]) -> Cells:
    text = pa.array(values, pa.large_string())
    if attribute.type == "string":
        return text
    series = text.to_pandas()
    if attribute.type == "nominal":
        cells, wrong = text.dictionary_encode(), ~series.isin(attribute.levels)
    else:
        if attribute.type == "date":
            parsed = _dates(series, attribute.pattern)
        else:
            parsed = pd.to_numeric(series, errors="coerce")
        cells, wrong = pa.array(parsed, from_pandas=True), parsed.isna()
    for row in np.flatnonzero(wrong & series.notna())[:1]:
        wanted = {"numeric": "a number", "date": f"a date like {attribute.pattern}"}
        raise RarebirdError(
            f"Line {lines[row]:,}: {values[row]!r} in {attribute.name!r} is not "
            f"{wanted.get(attribute.type, 'a declared value')}. "
            + (
                suggest(values[row], attribute.levels)
                if attribute.levels
                else "Write ? for a blank."
            )
        )
    return cells


def _dates(text: pd.Series, pattern: str) -> pd.Series:
    def translate(found: re.Match[str]) -> str:
        return found[0][1:-1] if found[0][0] == "'" else _JAVA_DATE[found[0]]

    try:
        layout = re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern)
        return pd.to_datetime(text, format=layout, errors="coerce", utc=True)
    except (KeyError, ValueError, re.error) as error:
        raise RarebirdError(
            f"The date format {pattern!r} is not supported. Use one like yyyy-MM-dd HH:mm:ss."
        ) from error


def _default_target(
    path: Path, attributes: list[_Attribute], declared: dict[str, list[str]]
) -> tuple[str, ...]:
    if declared.get("@output"):
        return tuple(declared["@output"])
    # Mulan lists a multi-label set's labels in an XML file of the same name.
    companion = path.with_name(re.sub(r"(?i)\.arff(\.gz)?$", ".xml", path.name))
    if companion != path and companion.is_file():
        names = re.findall(r'<label\s+name="([^"]*)"', read_text(companion, None))
        return tuple(a.name for a in attributes if a.name in names)
    # MEKA marks one in the relation's name, but filters may since have moved the labels.
    if re.search(r"-C -?\d+", "".join(declared.get("@relation", []))[:200].partition("weka.")[0]):
        return ()
    nominal = [a.name for a in attributes if a.type == "nominal"]
    called_class = [name for name in nominal if key(name) == "class"]
    return tuple(called_class[:1] or ([attributes[-1].name] if attributes[-1].levels else []))
