"""Reads one assertion of an `evals.json`."""

from cib_bench.cases.document import Branch
from cib_bench.formats.assertions import Assertion
from cib_bench.formats.errors import shown


def read_assertion(item: Branch) -> Assertion:
    if not item.is_mapping:
        return Assertion(text=item.word())
    text, kind = item["text"].word() or item["description"].word(), item["type"].word()
    return Assertion(text=text, unknown=f"the type {shown(kind)} is not known" if kind or not text else None)
