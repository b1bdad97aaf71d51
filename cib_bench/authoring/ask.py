"""Has the user's own agent write text, under the user's own login. Each request is a trial in an empty workspace."""

import json
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

import msgspec
import orjson

from cib_bench.agents import adapter_type
from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import CHECK_SUITE, CheckRow, DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.project.copies import InstalledSkill
from cib_bench.runner.run import Run
from cib_bench.skills.front_matter import split_page
from cib_bench.stats.seeded import opaque
from cib_bench.trials.freezing import freeze, pack
from cib_bench.trials.report import Report

T = TypeVar("T")

EMPTY_DESK = freeze(pack([]), (), no_tools=True)

_BEFORE_FACTS = "\n\n```json\n"
_BODY_CHARS = 6000
_MOST_OBJECTS = 100
_OBJECT = re.compile(r"\{\s*\"")


class Answers(NamedTuple):
    names: list[str]
    """Of the requests, in their order."""
    texts: dict[str, str]
    faults: dict[str, str]
    """Why a request has no text."""
    report: Report

    def read(self, name: str, record: type[T]) -> T:
        """Return the answer to this request, or raise with the cause why it has none."""
        if name in self.faults:
            raise InputError(self.faults[name])
        return read_answer(self.texts[name], record)


def request(instructions: str, facts: Mapping[str, object]) -> str:
    """The user's texts go in as JSON, where none can pass for an instruction of ours or for a mention of a file."""
    data = orjson.dumps(facts, option=orjson.OPT_INDENT_2).decode().replace("@", "\\u0040")
    return f"{instructions.strip()} Use no tool.{_BEFORE_FACTS}{data}\n```"


def described(skill: InstalledSkill, *, with_body: bool = False) -> dict[str, str]:
    body = split_page(skill.page).body.decode(errors="replace") if with_body else ""
    return {"name": skill.name, "description": skill.description, **({"body": body[:_BODY_CHARS]} if body else {})}


def facts_in(request: str, record: type[T]) -> T:
    return msgspec.json.decode(request.rpartition(_BEFORE_FACTS)[2].removesuffix("\n```"), type=record)


def request_row(trial: str, name: str, order: int, request: str) -> CheckRow:
    return CheckRow(
        format="cib-design/3",
        id=trial,
        case_id=name,
        order=order,
        turns=(request,),
        workspace=EMPTY_DESK.digest,
        expected=(),
    )


def requests_design(requests: Mapping[str, str]) -> DesignFile:
    rows = (request_row(opaque("request", name), name, at, requests[name]) for at, name in enumerate(requests))
    return DesignFile(Path("requests"), content=json_lines(rows), suite=CHECK_SUITE, attachments=EMPTY_DESK.attachments)


def answers_of(run: Run) -> Answers:
    names: dict[str, str] = {}
    run.design.scan(lambda row: names.setdefault(row.id, row.case_id))
    texts, faults = {}, {}
    for row in run.folder.evidence_rows():
        # Evidence has only the ends of a long answer.
        stored = row.transcript_sha256 and run.folder.transcripts.load(row.id, len(row.attempts) + 1)
        if stored and row.ending == "completed":
            texts[names[row.id]] = adapter_type(row.agent.backend).reader.read(stored[0]).seen.answer or ""
        else:
            faults[names[row.id]] = row.detail or row.ending
    return Answers(list(names.values()), texts, faults, cast(Report, run.score()))


def read_answer(text: str, record: type[T]) -> T:
    """The longest JSON object of this shape in a model's answer, whatever stands around it."""
    return objects_in(text, record)[-1]


def objects_in(text: str, record: type[T]) -> list[T]:
    """Return each JSON object of this shape in a model's answer, the longest last. Raise if it has none."""
    fitting: list[tuple[int, T]] = []
    faults = []
    for found in islice(_OBJECT.finditer(text), _MOST_OBJECTS):
        try:
            written = text[found.start() : json.JSONDecoder().raw_decode(text, found.start())[1]]
            fitting.append((len(written), msgspec.json.decode(written.encode(errors="replace"), type=record)))
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            faults.append(str(error))
    if not fitting:
        raise InputError(
            f"the model's answer is not the JSON that was asked for: {next(iter(faults), 'it has no object')}"
        )
    return [each for _, each in sorted(fitting, key=lambda each: each[0])]
