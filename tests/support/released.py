"""Compares what a release wrote with what is written today. Keys may be added, and prose may be reworded."""

import pytest

_PROSE = (".description", ".summary", ".headline", ".detail")


def assert_keeps_values(released, today, place="$"):
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in today, f"{place}.{key} is gone"
            assert_keeps_values(value, today[key], f"{place}.{key}")
    elif isinstance(released, list) and place.endswith((".enum", ".required")):
        assert set(released) <= set(today), place
    elif isinstance(released, list) and place.endswith((".anyOf", ".parameters")):
        for member in released:
            assert any(keeps_values(member, each) for each in today), f"{place} has lost {member}"
        added = [each for each in today if each.get("required") is True and each not in released]
        assert not added, f"{place} now requires {added}"
    elif isinstance(released, list):
        assert len(released) == len(today), place
        for index, pair in enumerate(zip(released, today, strict=True)):
            assert_keeps_values(*pair, f"{place}[{index}]")
    elif not place.endswith(_PROSE):
        assert today == (pytest.approx(released) if isinstance(released, float) else released), place


def keeps_values(released, today):
    try:
        assert_keeps_values(released, today)
    except AssertionError:
        return False
    return True
