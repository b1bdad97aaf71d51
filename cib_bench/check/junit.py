"""A decision as JUnit XML. It has a failure exactly when the check failed, and an error when it was invalid."""

from xml.etree import ElementTree

from cib_bench.formats.gate import Decision
from cib_bench.report import escape
from cib_bench.report.decision import CaseResult, lines
from cib_bench.report.wording import percent


def junit_xml(decision: Decision, cases: list[CaseResult]) -> bytes:
    name = f"cib.{decision.name or 'check'}"
    scripted = f" (scripted: {decision.scripted})" if decision.scripted else ""
    suite = ElementTree.Element("testsuite", name=escape.terminal(name + scripted))

    def add(group: str, test: str, problem: str | None, message: str) -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=f"{name}.{group}", name=escape.terminal(test))
        if problem:
            ElementTree.SubElement(element, problem, message=escape.terminal(message))

    if decision.verdict == "invalid":
        add("thresholds", "A valid run", "error", decision.headline)
    else:
        for line in lines(decision):
            message = f"{percent(line.criterion.rate)} ({line.fraction}); {line.status}: {line.demand}"
            add("thresholds", line.label, None if line.criterion.passed else "failure", message)
        for case in cases:
            criterion = decision.required_use if case.expect == "use" else decision.avoided_unnecessary_use
            if case.status == "missed" and not criterion.passed:
                add("cases", case.name, "failure", case.reasons)
            elif case.status == "missed":
                add("cases", case.name, "skipped", f"missed, within the threshold: {case.reasons}")
            else:
                add("cases", case.name, None if case.completed else "skipped", case.reasons or "not run")

    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"
