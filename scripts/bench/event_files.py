"""Writes the same seeded events in every input format: visits of 10 pages out of 200."""

import gzip
import json
import random
import runpy
import shlex
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import IO, NamedTuple

from measure import ensure_file
lazy import pyarrow
lazy import pyarrow.parquet as parquet

COLUMNS = "--sequence user --item page --time at"
_ACCESS_LOG_REGEX = r'^(?P<user>\S+) \S+ \S+ \[(?P<at>[^]]+)\] "\w+ (?P<page>[^ ?"]+)'
_WORKBOOK_WRITER = Path(__file__).parents[2] / "tests/support/workbooks.py"


class Event(NamedTuple):
    user: str
    page: str
    at: datetime


type Events = Iterable[Event]


class EventFile(NamedTuple):
    suffix: str
    write: Callable[[Events, IO[bytes]], object]
    options: str = ""

    def ensure(self, event_count: int) -> str:
        """Create the file unless it exists, and return the arguments that read it."""
        name = ensure_file(f"events-{event_count}{self.suffix}", partial(self.write, _generate_events(event_count)))
        return f"{name} {self.options}".strip()


def _generate_events(event_count: int) -> Iterator[Event]:
    generator, start = random.Random(0), datetime(2024, 5, 1, tzinfo=UTC)
    for index in range(event_count):
        page = int(200 * generator.random() ** 3)
        yield Event(f"u{index // 10}", f"/page/{page}", start + timedelta(seconds=index))


def _write_lines(format_lines: Callable[[Events], Iterable[str]]) -> Callable[[Events, IO[bytes]], None]:
    return lambda events, file: file.writelines(f"{line}\n".encode() for line in format_lines(events))


def _write_events(format_event: Callable[[Event], str], *header: str) -> Callable[[Events, IO[bytes]], None]:
    return _write_lines(lambda events: chain(header, map(format_event, events)))


def _write_visits(format_visit: Callable[[str, Events], str]) -> Callable[[Events, IO[bytes]], None]:
    return _write_lines(lambda events: (format_visit(*visit) for visit in groupby(events, lambda event: event.user)))


def _format_json(value: object) -> str:
    return json.dumps(value, default=datetime.isoformat)


def _format_nested_event(event: Event) -> str:
    return _format_json({"user": {"id": event.user}, "to": {"page": event.page}, "at": event.at})


def _format_event_list(user: str, events: Events) -> str:
    return _format_json({"user": user, "to": [{"page": page, "at": at} for _, page, at in events]})


def _join_pages(events: Events) -> str:
    return " ".join(event.page for event in events)


def _number_pages(events: Events) -> list[int]:
    return [int(event.page.removeprefix("/page/")) + 1 for event in events]


def _format_xes(events: Events) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<log xes.version="1.0" xmlns="http://www.xes-standard.org/">'
    for user, visit in groupby(events, lambda event: event.user):
        yield f'<trace><string key="concept:name" value="{user}"/>'
        for _, page, at in visit:
            yield f'<event>\n<string key="concept:name" value="{page}"/>\n<string key="org:resource" value="web"/>'
            yield '<string key="lifecycle:transition" value="complete"/>'
            yield f'<date key="time:timestamp" value="{at.isoformat()}"/>\n</event>'
        yield "</trace>"
    yield "</log>"


def _format_request(event: Event) -> str:
    return f'{event.user} - - [{event.at:%d/%b/%Y:%H:%M:%S %z}] "GET {event.page} HTTP/1.1" 200 512 "-" "Mozilla/5.0"'


def _format_residues(user: str, events: Events) -> str:
    return f">{user}\n" + "".join(chr(ord("A") + number % 20) for number in _number_pages(events))


def _format_treebank(_: str, events: Events) -> str:
    rows = ([index, f"w{number}", f"l{number // 3}", "NOUN"] for index, number in enumerate(_number_pages(events), 1))
    return "".join("\t".join(map(str, [*row, *"______"])) + "\n" for row in rows)


def _write_compressed(events: Events, file: IO[bytes]) -> None:
    with gzip.open(file, "wb", 6) as stream:
        INPUT_FILES["csv"].write(events, stream)  # type: ignore[arg-type]


def _write_json(events: Events, file: IO[bytes]) -> None:
    file.write(_format_json([event._asdict() for event in events]).encode())


def _write_parquet(events: Events, file: IO[bytes]) -> None:
    parquet.write_table(pyarrow.Table.from_pylist([event._asdict() for event in events]), file)


def _write_workbook(events: Events, file: IO[bytes]) -> None:
    functions = runpy.run_path(str(_WORKBOOK_WRITER))
    rows = chain([Event._fields], (event._replace(at=event.at.replace(tzinfo=None)) for event in events))
    functions["write_workbook"](file, events=functions["format_sheet"](rows))


INPUT_FILES = {
    "text": EventFile(".txt", _write_visits(lambda _, events: _join_pages(events))),
    "ids": EventFile("-ids.txt", _write_visits(lambda user, events: f"{user} {_join_pages(events)}"), "-f ids"),
    "prose": EventFile(
        "-prose.txt",
        _write_visits(lambda _, events: " ".join(f"Page{number}" for number in _number_pages(events)) + ".\n"),
        "-f prose",
    ),
    "spmf": EventFile(".spmf", _write_visits(lambda _, events: " -1 ".join(map(str, [*_number_pages(events), -2])))),
    "fasta": EventFile(".fa", _write_visits(_format_residues)),
    "csv": EventFile(".csv", _write_events(lambda event: "{},{},{:%FT%TZ}".format(*event), "user,page,at"), COLUMNS),
    "csv, gzip": EventFile(".csv.gz", _write_compressed, COLUMNS),
    "parquet": EventFile(".parquet", _write_parquet, COLUMNS),
    "jsonl": EventFile(".jsonl", _write_events(lambda event: _format_json(event._asdict())), COLUMNS),
    "jsonl, nested": EventFile(
        "-nested.jsonl",
        _write_events(_format_nested_event),
        "--sequence user.id --item to.page --time at",
    ),
    "jsonl, lists": EventFile(
        "-lists.jsonl",
        _write_visits(_format_event_list),
        "--sequence user --item to.page --time to.at",
    ),
    "json": EventFile(".json", _write_json, COLUMNS),
    "log": EventFile(
        ".log", _write_events(_format_request), f"-f log --extract line {shlex.quote(_ACCESS_LOG_REGEX)} {COLUMNS}"
    ),
    "xlsx": EventFile(".xlsx", _write_workbook, COLUMNS),
    "xes": EventFile(".xes", _write_lines(_format_xes)),
}
TREEBANK = EventFile(".conllu", _write_visits(_format_treebank))
DESQ_SEQUENCES = EventFile(".del", _write_visits(lambda _, events: " ".join(map(str, _number_pages(events)))))
DESQ_DICTIONARY = EventFile(
    "-dict.json",
    _write_lines(lambda _: (_format_json({"gid": gid, "sid": f"w{gid}", "parentGids": []}) for gid in range(1, 201))),
)
