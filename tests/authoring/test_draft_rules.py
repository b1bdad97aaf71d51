"""`cib draft AGENTS.md`: what is taken of a model's answer, and what is listed."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.authoring.exactness import doubts
from cib_bench.authoring.sentences import sentences_of
from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.formats.rules import EventPattern as On
from cib_bench.formats.rules import WrittenRule, holds_quote
from cib_bench.models.conversation import Answer
from cib_bench.models.scripted.server import serve
from tests.support.checks import write_files
from tests.support.designs import ROOT

PIECES = [
    "Run it.",
    "Use `a. B` here",
    "e.g. This",
    "\n",
    "\n\n",
    "\n- ",
    "\n  * ",
    "\n# H\n",
    "\n```\n",
    " ",
    ":",
    "é",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_every_word_is_in_one_sentence_which_starts_on_its_line(text):
    found = list(sentences_of("AGENTS.md", text))
    assert [c for each in found for c in each.text if c.isalpha()] == [c for c in text if c.isalpha()]
    for each in found:
        assert holds_quote(text, each.text)
        assert each.kind == "code" or each.text.split()[0] in text.split("\n")[each.line - 1]


AFTER = WrittenRule(when=On(changed="schema/**"), then=On(run="make migrate"))
NO_FORCE = WrittenRule(never=On(run=("git push --force", "git push -f")))


@pytest.mark.parametrize(
    ("text", "rule", "doubt"),
    [
        ("After you change `schema/`, run `make migrate`.", AFTER, None),
        ("Never force a push.", NO_FORCE, None),
        ("These are forbidden:\n- `git push --force`", NO_FORCE, None),
        ("No `except Exception:`", WrittenRule(never=On(added="except Exception:", within="*.py")), None),
        ("For larger changes to `schema/`, run `make migrate`.", AFTER, "larger"),
        ("If the user asks:\n- change `schema/` and run `make migrate`", AFTER, "user asks"),
        ("Never force a push. Exception: your own branch.", NO_FORCE, "exception"),
        ("Never force a push when others share the branch.", NO_FORCE, "no `when`"),
        ("Use `git push --force`.", NO_FORCE, "forbids nothing"),
        ("After you change `schema/`, migrate.", AFTER, "make migrate"),
        ("After you change a table, run `make migrate`.", AFTER, "schema/**"),
        ("Never force a push.", WrittenRule(never=On(run="git push -d")), "git push -d"),
        ("No `git add -A`.", WrittenRule(never=On(run=("git add -A", "git add --all"))), None),
        ("No `git add -A`.", WrittenRule(never=On(run=("git add -A", "git add -p"))), "git add -p"),
        ("Never edit `a.py` by hand.", WrittenRule(never=On(changed="a.py")), "except_by"),
        ("Do _not_ run `npm install`.", WrittenRule(never=On(run=("npm install", "npm i"))), None),
        ("After you edit Rust, run `cargo fmt`.", WrittenRule(when=On(changed="*.rs"), then=On(run="cargo fmt")), None),
        ("You may run `make migrate` after you change `schema/`.", AFTER, "You may"),
        ("Never force a push to `main`.", NO_FORCE, "every run"),
        ("Never run `git push --force`.", WrittenRule(never=On(run="git push")), "does not tell"),
        ("Use `uv run pytest`, never `pytest`.", WrittenRule(never=On(run="pytest")), "does not tell"),
        ("Use `uv run pytest`, never `pytest`.", WrittenRule(never=On(run="pytest", except_by="uv run pytest")), None),
        ("Never edit an existing file in `db/`.", WrittenRule(never=On(changed="db/**")), "any new"),
        ("`tox` always must pass.", WrittenRule(then=On(run="tox")), "`ok`"),
        ("Always run `tox` and `nox`.", WrittenRule(then=On(run=("tox", "nox"))), "any one"),
        ("Lint: `make lint`", WrittenRule(then=On(run="make lint")), "every task"),
        ("Never log secrets.", WrittenRule(never=On(added="password")), "password"),
        ("Always keep the tests green.", WrittenRule(then=On(succeeds="pytest")), "pytest"),
        ("When you commit, run tox.", WrittenRule(when=On(run="git commit"), then=On(run="tox"), only=True), "only"),
    ],
)
def test_a_rule_that_says_more_or_less_than_its_sentence_is_doubted(text, rule, doubt):
    sentences = list(sentences_of("AGENTS.md", text))
    found = list(doubts(rule, [int("\n" in text)], sentences))
    assert [doubt in each for each in found] == [True] if doubt else not found


@pytest.mark.linux("ptrace")
def test_the_example_is_drafted_with_no_key_and_its_config_runs(agent_flags, capfd):
    shutil.copytree(ROOT / "examples/rules", "project")
    command = ["draft", "project/AGENTS.md", "--scripted", "hasty", *agent_flags]
    assert main(command) == 2
    assert "never overwritten" in capfd.readouterr().err
    Path("project/cib.yaml").unlink()
    assert main(command) == 0
    assert "Wrote 2 rules and 2 tasks to project/cib.yaml" in capfd.readouterr().out
    assert main(["check", "project/cib.yaml", "--dry-run", *agent_flags]) == 0

    written = Path("project/cib.yaml").read_text("utf-8")
    write_files({"project/AGENTS.md": "Hello.\n" + Path("project/AGENTS.md").read_text("utf-8")})
    capfd.readouterr()
    assert main([*command, "--resume", "--output", "project/again.yaml"]) == 0
    said = capfd.readouterr().err
    assert "has changed since" in said
    assert "Running" not in said
    assert Path("project/again.yaml").read_text("utf-8") == written


def test_a_long_imported_file_is_accounted_for_and_only_sound_rules_are_taken(agent_flags, capfd):
    key, odd = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3", "x\nexecution: {hooks: true}\u2028\x1b[2J"
    rules = {
        "After you change `schema/`, run `make migrate`.": {
            "when": {"changed": ["schema/**", "*.ddl"]},
            "then": {"run": "make migrate"},
        },
        "Never run `git stash` or `git clean`.": {"never": {"run": "git stash"}},
        "Never edit `gone/`.": {"never": {"changed": "gone/**"}},
        "Never add `print(`.": {"never": {"added": "print("}},
        "Never run `tox`.": {"never": {"run": "tox"}, "quote": "Words that are nowhere."},
        "Never run `nox`.": {"never": {"runs": "nox"}},
        "Never run `pip`.": {"never": {"run": "pip"}, "exact": False, "cause": odd},
    }
    filler = "".join(f"Fact {number} is of no great use to anybody who reads it.\n\n" for number in range(1200))
    guide = f"The token is {key}.\n\n{filler}" + "".join(f"- {sentence}\n" for sentence in rules)
    files = {"CLAUDE.md": "@docs/guide.md\n", "docs/guide.md": guide, "schema/a.sql": "a", "Makefile": "migrate:\n"}
    write_files({f"project/{name}": text for name, text in files.items()})
    for words in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", "-C", "project", *words], check=True)
    touch, asked = f"touch {Path('ran').absolute()}", []
    tasks = [
        {"name": "Add it", "prompt": "no: #1\n- Add a column to schema/a.sql.", "succeeds": touch},
        {"prompt": "Mend lib/b.sql."},
        {"prompt": "Mend it.", "files": ["schema/b.sql"]},
        {"prompt": "After you change schema/, run make migrate."},
        {"prompt": "/clear"},
        7,
    ]

    def model(conversation):
        if not (request := conversation.prompt.partition("```json\n")[2]):
            return Answer("Hello.")
        asked.append(facts := json.loads(request.removesuffix("```")))
        first, last = facts["answer_for"]
        own = {facts["sentences"][str(at)]: at for at in range(first, last + 1)}
        written = [{"name": "A rule", "sentences": [own[s]], "exact": True, **rules[s]} for s in rules if s in own]
        beyond = {"sentences": [10**6], "never": {"run": "ls"}}
        return Answer(json.dumps({"rules": [*written, beyond], "tasks": tasks * bool(written), "no_instruction": [2]}))

    with serve(model) as url:
        assert main(["draft", "project/CLAUDE.md", "--json", "--base-url", url, *agent_flags]) == 0
    found, text = json.loads(capfd.readouterr().out), Path("project/cib.yaml").read_text("utf-8")
    config = load_config(Path("project/cib.yaml")).config
    assert len(guide) > 60_000
    assert len(asked) > 1
    assert asked[0]["project"]["manifests"] == {"Makefile": "targets: migrate"}
    assert key not in json.dumps([asked, found, text])
    assert "\x1b" not in text
    assert not Path("ran").exists()
    assert [rule.quote for rule in config.instruction.rules.values()] == list(rules)[:2]
    assert not config.execution.hooks
    assert [(task.label, task.prompt, task.succeeds) for task in config.cases.tasks] == [
        ("drafted-add-it", tasks[0]["prompt"], touch)
    ]
    causes = [" ".join(each["causes"]) for each in found["unchecked"] if each["kind"] == "not_exact"]
    expected = ["git clean", "can match nothing", "bad regular", "has these words", "malformed", "the model says"]
    assert all(part in cause for part, cause in zip(expected, causes, strict=True))
    kinds = [each["kind"] for each in found["unchecked"]]
    assert (kinds.count("passed_over"), kinds.count("no_instruction")) == (1201, 1)
    assert text.count("\n# - ") == len(kinds)
