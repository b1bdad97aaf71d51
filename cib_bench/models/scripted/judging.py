"""The scripted judge. An assertion passes if the record holds each phrase that it has in double quotes."""

import re
from typing import Any

_DENIES = re.compile(r"\b(?:no|not|never|without)\b", re.IGNORECASE)


def grades(facts: dict[str, Any]) -> dict[str, list[dict[str, object]]]:
    record = facts["record"]
    text = "\n".join([record["answer"], *(file["text"] for file in record["files"])])

    def grade(assertion: dict[str, Any]) -> dict[str, object]:
        phrases = re.findall(r'"([^"]+)"', assertion["text"])
        is_there = bool(phrases) and all(phrase in text for phrase in phrases)
        passed = bool(phrases) and is_there != bool(_DENIES.search(re.sub(r'"[^"]+"', "", assertion["text"])))
        reason = "The record has the quoted words." if is_there else "The record lacks the quoted words."
        return {
            "id": assertion["id"],
            "quote": phrases[0] * is_there if phrases else "",
            "absent": not is_there,
            "reason": reason,
            "passed": passed,
        }

    return {"grades": list(map(grade, facts["assertions"]))}
