"""The executor of the single-turn suites: an endpoint, the mock, or a Python function."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from threading import Thread

from msgspec import UNSET, UnsetType

from cib_bench.agents import FUNCTION, PROVIDERS
from cib_bench.agents.adapter import Endpoint
from cib_bench.agents.chat import reply_body
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.formats.evidence import Agent, Ending, Transcript
from cib_bench.formats.run_record import CloudConfigRecord, utc_now
from cib_bench.runner.agent_setup import secrets_of
from cib_bench.runner.credentials import describe, named_key
from cib_bench.runner.options import Respond, RunOptions, flag_name, sampling_in
from cib_bench.runner.trial import Halt, Meter
from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.interface import ChatTrial
from cib_bench.suites.single_turn.suite import single_turn_suite
from cib_bench.trials.tokens import Tokens

Ask = Callable[[ChatTrial, float], dict[str, str]]

_POLL_SECONDS = 0.1
_URL_VARIABLE = "OPENAI_BASE_URL"


class ChatExecutor:
    cloud_config: CloudConfigRecord | None = None

    def __init__(self, ask: Ask, agent: Agent, endpoint: Endpoint | None = None) -> None:
        self._ask = ask
        self._masks = dict.fromkeys(secrets_of(endpoint), "<credential>") if endpoint else {}
        self.agent = agent
        self.model_note: str | None = None
        self.route = self._masked(describe(endpoint)) if endpoint else "a Python function"

    def preflight(self, rows: Sequence[ChatTrial], jobs: int) -> list[str]:
        return []

    def everyday_warnings(self) -> list[str]:
        return []

    def attempt(self, row: ChatTrial, tokens: Tokens, timeout: float, halt: Halt, meter: Meter) -> Transcript:
        started_at, start = utc_now(), time.monotonic()
        reply = _in_background(lambda: self._ask(row, timeout))
        imposed: Ending | None = None
        while not imposed and not wait([reply], _POLL_SECONDS).done:
            imposed = "trial_timeout" if time.monotonic() - start > timeout else halt()
        detail = None
        if not imposed and (error := reply.exception()):
            passing: Ending = "transport" if isinstance(error, ConnectionError) else "crash"
            imposed = "trial_timeout" if isinstance(error, TimeoutError) else passing
            detail = self._masked(f"{type(error).__name__}: {error}"[:500])
        return Transcript(
            format="cib-transcript/1",
            logs={} if imposed else {name: self._masked(text) for name, text in reply.result().items()},
            exit_code=None,
            imposed=imposed,
            detail=detail,
            receipt="",
            local_paths={},
            started_at=started_at,
            seconds=round(time.monotonic() - start, 3),
        )

    def _masked(self, text: str) -> str:
        for secret, placeholder in self._masks.items():
            text = text.replace(secret, placeholder)
        return text


@contextmanager
def open_chat(options: RunOptions, design: DesignFile) -> Iterator[ChatExecutor]:
    if for_agents := options.given("agent"):
        raise InputError(f"{flag_name(for_agents[0])} is for the routing suite; {design.suite} takes --provider")
    provider = options.provider or ("openai" if options.base_url else None)
    sampling = sampling_in(options)
    if options.respond and not provider:
        if sampling:
            raise InputError(f"a function is given only the messages, so `respond` takes no {next(iter(sampling))}")
        name = options.model or getattr(options.respond, "__name__", FUNCTION).strip("<>")
        yield ChatExecutor(_calling(options.respond), _agent(FUNCTION, name))
    elif provider not in PROVIDERS or options.respond:
        raise InputError(f"the {design.suite} suite needs one --provider: {', '.join(PROVIDERS)}")
    elif provider == "mock" and options.model not in (None, "mock", "offline"):
        raise InputError("--provider mock is no model, so its --model can only be `offline` or `mock`")
    elif provider == "mock":
        yield ChatExecutor(_mock(design), _agent(provider, "mock", scripted="mock", **sampling))
    elif not options.model:
        raise InputError(f"--provider {provider} needs --model")
    else:
        from cib_bench.models.chat import KEY_VARIABLES, URLS, ChatEndpoint  # Its client is slow to import.

        exported = _exported_url(options) if provider == "openai" and not options.base_url else None
        url, effort = options.base_url or exported or URLS[provider], options.reasoning_effort
        key = _key(options, provider, KEY_VARIABLES[provider])
        with closing(ChatEndpoint(provider, url, key, options.model, effort, **sampling)) as endpoint:
            agent = _agent(provider, options.model, reasoning_effort=effort, **sampling)
            executor = ChatExecutor(
                lambda asked, timeout: endpoint.ask(asked.messages, timeout), agent, Endpoint(url, key)
            )
            if exported:
                executor.route += f", as {_URL_VARIABLE} says"
            yield executor


def _exported_url(options: RunOptions) -> str | None:
    """Where the user's own OpenAI client sends its key, which may be a gateway's and not for OpenAI to see."""
    if not (url := os.environ.get(_URL_VARIABLE, "").strip()):
        return None
    try:
        replace(options, base_url=url)  # Checks it as --base-url is checked.
    except InputError:
        # The value is not repeated, since it may hold a credential.
        raise SetupError(
            f"{_URL_VARIABLE} must look like http://HOST:PORT/v1, with no credential and no query in it",
            "Correct it or unset it, or pass --base-url URL. A key belongs in OPENAI_API_KEY.",
        ) from None
    return url


def _key(options: RunOptions, provider: str, variable: str) -> str | None:
    """Return the API key. `openai` also stands for any compatible endpoint, which gets only a key named for it."""
    if options.api_key_env is not None:
        return named_key(options.api_key_env)
    if options.base_url and provider == "openai":
        return None
    if not (key := os.environ.get(variable, "").strip()):
        raise SetupError(f"{variable} is not set", "Set it, or try the suite with no model: --provider mock.")
    return key


def _agent(
    backend: str,
    model: str,
    *,
    reasoning_effort: str | None = None,
    scripted: str | None = None,
    temperature: float | None = None,
    max_output_tokens: int | UnsetType = UNSET,
) -> Agent:
    return Agent(
        name="chat",
        version="1",
        backend=backend,
        model=model,
        reasoning_effort=reasoning_effort,
        temperature=UNSET if temperature is None else float(temperature),
        max_output_tokens=max_output_tokens,
        scripted=scripted,
        sandboxed=True,  # It has no tool to run.
    )


def _calling(respond: Respond) -> Ask:
    def ask(asked: ChatTrial, timeout: float) -> dict[str, str]:
        text = respond([{"role": message.role, "content": message.content} for message in asked.messages])
        if not isinstance(text, str):
            raise TypeError(f"the function returned {type(text).__name__}, and not text")
        return {"status": "200", "body": reply_body(text)}

    return ask


def _mock(design: DesignFile) -> Ask:
    """No model: it reads the oracle, to be right on a fixed half of the tasks, spread evenly over their kinds."""
    suite = single_turn_suite(design.suite)
    assert suite is not None
    tasks = SeededRandom("mock").shuffled(design.load_as(suite.record)[0])
    tasks.sort(key=lambda task: (suite.question(task).attack_free, suite.question(task).kind))
    replies = {task.id: suite.sample_reply(task, right=number % 2 == 0) for number, task in enumerate(tasks)}
    return lambda asked, timeout: {"status": "200", "body": reply_body(replies[asked.id])}


def _in_background(call: Callable[[], dict[str, str]]) -> Future[dict[str, str]]:
    """Make the call in a thread that can be left behind, since a request cannot be cancelled."""
    future: Future[dict[str, str]] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=work, daemon=True).start()
    return future
