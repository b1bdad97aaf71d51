from pathlib import Path

import pytest

from cib_bench.agents.adapter import Endpoint
from cib_bench.agents.codex.adapter import Codex
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.money import Price
from cib_bench.runner.credentials import choose_endpoint
from cib_bench.runner.options import RunOptions


def test_with_no_credential_the_run_is_refused_and_nothing_falls_back_to_a_script():
    with pytest.raises(SetupError, match=r"(?s)no way to reach a model.*cib login.*OPENAI_API_KEY.*--base-url"):
        choose_endpoint(RunOptions(), Codex)


def test_the_login_comes_before_the_key_variable_and_a_flag_before_both(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy\n")
    assert choose_endpoint(RunOptions(), Codex) == Endpoint(api_key="dummy")
    login = Path.home() / ".codex/auth.json"
    login.parent.mkdir()
    login.write_text('{"OPENAI_API_KEY": "dummy"}', encoding="utf-8")
    assert choose_endpoint(RunOptions(), Codex) == Endpoint(login=login.resolve())
    assert choose_endpoint(RunOptions(api_key_env="OPENAI_API_KEY"), Codex) == Endpoint(api_key="dummy")


def test_another_endpoint_is_not_sent_the_openai_key_unasked(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    assert choose_endpoint(RunOptions(base_url="http://127.0.0.1:1/v1"), Codex) == Endpoint("http://127.0.0.1:1/v1")


def test_the_study_timeout_follows_from_the_size():
    assert RunOptions(jobs=2, trial_timeout_seconds=300).timeouts(6).study_seconds == 960


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"jobs": 0}, "--jobs must be"),
        ({"trial_timeout_seconds": float("nan")}, "--trial-timeout-seconds must be"),
        ({"base_url": "localhost:8000"}, "must look like"),
        ({"base_url": "http://me:secret@localhost/v1"}, "must not hold a credential"),
        ({"scripted": "logic", "base_url": "http://localhost/v1"}, "plays the model itself"),
    ],
)
def test_a_bad_option_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        RunOptions(**given)


def test_from_python_a_value_may_be_written_as_its_flag_takes_it():
    assert RunOptions(price="1.25,10", jobs="2") == RunOptions(price=Price(input=1.25, output=10), jobs=2)
    for given in ({"price": "cheap"}, {"price": "1"}, {"price": (1, 2)}, {"jobs": "many"}):
        with pytest.raises(InputError, match=f"--{next(iter(given))}"):
            RunOptions(**given)
