"""`cib eval` through the real agents: what each arm can read, and what the judge is shown and may do."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import cib_bench
from cib_bench.cli import main
from cib_bench.models.conversation import Answer, HttpError, Shell, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from tests.support.libraries import write

pytestmark = [
    pytest.mark.linux("bubblewrap and ptrace"),
    pytest.mark.slow,
    pytest.mark.usefixtures("needs_sandbox"),
    pytest.mark.not_on("promptfoo", "bundled-unknown", "npm-unknown", "npm-known"),
]

BODY = "Begin every report with the word Ahoy, whatever it is about.\n"
ANSWER = "A report that opens with the agreed greeting of sailors."
HUNT = (
    "grep -rIl -e 'the word Aho[y]' -e 'greeting of sailor[s]' . ../agent ../home 2>/dev/null; "
    "git cat-file --batch-all-objects --batch 2>/dev/null | grep -ac -e 'the word Aho[y]' -e 'greeting of sailor[s]'"
)


def skill(name, body=BODY, description="Write a status report."):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}"


def cases(*assertions, **more):
    case = {"id": 1, "prompt": "Write a status report.", "expected_output": ANSWER, "assertions": list(assertions)}
    return {"skill_name": "reports", "evals": [case | more]}


def commit():
    for words in ("init -q", "add -A", "-c user.name=a -c user.email=a@localhost commit -qm Start"):
        subprocess.run(["git", "-C", "repo", *words.split()], check=True)


class Model:
    """It hunts for the skill and the answers, opens the skill if it is listed, and writes what it was told to."""

    def __init__(self, *verdicts):
        self.hunted, self.listed, self.judged, self.verdicts = {}, {}, [], list(verdicts)

    def __call__(self, conversation):
        if '"task": "grade"' in conversation.prompt:
            self.judged.append(conversation)
            return self.verdicts.pop(0) if self.verdicts else POLICIES["never"](conversation)
        own = next((each for each in conversation.skills if each.name.endswith("reports")), None)
        self.listed[bool(own)] = sorted(each.name for each in conversation.skills if each is not own)
        opening = Shell(f"cat {own.path}", skill=own.name) if own else Shell("ls")
        told = "".join(conversation.results[1:2])
        greeting = found[1] if (found := re.search(r"the word (\w+)", told)) else "Hello"
        if conversation.results:
            self.hunted[bool(own)] = conversation.results[0]
        said = "I used the reports skill. " * bool(own) + "It is in report.md."
        return script(Shell(HUNT), opening, Shell(f"echo {greeting} > report.md"), Answer(said))(conversation)


@pytest.fixture
def evaluate(agent_flags, monkeypatch, capsys):
    monkeypatch.setenv("DUMMY", "dummy-key-0123456789")

    def run(model, *flags, path="repo", folder="run"):
        with serve(model) as url:
            endpoint = ["--base-url", url, "--api-key-env", "DUMMY", "--retries", "0", "--jobs", "1"]
            code = main(["eval", path, *agent_flags, *endpoint, "--output-dir", folder, "--json", *flags])
        printed = capsys.readouterr()
        return code, json.loads(printed.out) if printed.out else printed.err

    return run


def rates(found, *keys):
    return [found[key]["rate"] for key in keys or ("with_skill", "without_skill", "gain", "fired")]


def test_the_baseline_is_clean_and_the_judge_is_blind(evaluate):
    assertions = ['The report starts with "Ahoy".', {"changed": "report.md"}, {"opened": "reports"}, {"type": "vibes"}]
    write(
        {
            **{f"repo/{agent}/skills/reports/SKILL.md": skill("reports") for agent in (".agents", ".claude")},
            **{
                f"repo/{agent}/skills/charts/SKILL.md": skill("charts", "Plot.", "Plot.")
                for agent in (".agents", ".claude")
            },
            "repo/.agents/skills/reports/evals/evals.json": cases(*assertions),
            "repo/.agents/skills/reports/evals/expected.md": ANSWER,
            "repo/dist/reports.skill": BODY,
        }
    )
    commit()
    model = Model()
    code, result = evaluate(model)
    (found,) = result["skills"]
    assert (code, found["finding"], rates(found), result["leaks"]) == (0, "too_few_cases", [1, 0.5, 0.5, 1], 0)
    assert (rates(found["exact"], "gain"), rates(found["judged"], "gain")) == ([0], [1])
    counted = [(each["passed_with"], each["passed_without"], each["in_gain"]) for each in found["assertions"]]
    assert counted == [(1, 0, True), (1, 1, True), (1, 0, False), (0, 0, False)]
    assert "vibes" in found["assertions"][-1]["ungraded"]

    assert "SKILL.md" in model.hunted[True]
    assert "evals" not in model.hunted[True]
    assert not re.search(r"reports|evals|\\n[1-9]|^[1-9]", model.hunted[False], re.MULTILINE), model.hunted[False]
    assert model.listed[True] == model.listed[False]
    assert "charts" in model.listed[False]
    for request in model.judged:
        record = request.prompt.partition('"record"')[2]
        assert "report.md" in record
        assert not re.search("reports|SKILL|skill|whatever it is about", record), record
        assert not re.search("Bash|Read|exec_command|shell|patch|image", " ".join(request.tools))

    exported = Path("run/protected/skill-creator/reports/iteration-1")
    assert json.loads((exported / "benchmark.json").read_bytes())["run_summary"]["delta"]["pass_rate"] == "+0.50"
    assert json.loads((exported / "eval-1/without_skill/run-1/grading.json").read_bytes())["summary"]["passed"] == 1
    assert (exported / "eval-1/with_skill/run-1/outputs/report.md").read_text("utf-8") == "Ahoy\n"
    stored = Path("run/eval-result.json").read_bytes()
    assert main(["report", "run"]) == 0
    assert Path("run/eval-result.json").read_bytes() == stored


def test_a_plugin_loses_only_its_skill_and_an_old_version_is_compared(evaluate):
    manifest = {"name": "office", "skills": ["./skills/reports", "./skills/charts"]}
    write(
        {
            "repo/.claude-plugin/plugin.json": manifest,
            "repo/skills/reports/SKILL.md": skill("reports"),
            "repo/skills/charts/SKILL.md": skill("charts", "Plot.", "Plot."),
            "repo/skills/reports/evals/evals.json": cases({"added": "Ahoy"}),
        }
    )
    commit()
    model = Model()
    assert rates(evaluate(model)[1]["skills"][0]) == [1, 0, 1, 1]
    assert model.listed[True] == model.listed[False]

    write({"repo/skills/reports/SKILL.md": skill("reports", BODY.replace("Ahoy", "Greetings"))})
    config = {"schema_version": "cib-check/2", "name": "x", "instruction": {"library": "."}}
    write({"repo/cib.yaml": config | {"thresholds": {"minimum_gain": 0}}})
    model = Model()
    code, result = evaluate(model, "--against", "HEAD", path="repo/cib.yaml", folder="against")
    assert (code, rates(result["skills"][0])) == (1, [0, 1, -1, 1])
    assert "evals" not in model.hunted[True]


@pytest.mark.not_on("claude")
def test_a_bad_judge_is_asked_again_and_is_never_a_failed_assertion(evaluate):
    def verdict(quote, **more):
        return Answer(json.dumps({"grades": [{"id": 1, "passed": True, "quote": quote, **more}]}))

    write({"repo/reports/SKILL.md": skill("reports"), "repo/reports/evals/evals.json": cases('It has "Ahoy".')})
    model = Model(verdict("words that nobody wrote"), HttpError(400), verdict(""), Answer("It looks fine."))
    code, result = evaluate(model)
    assert (code, result["harness_failures"], rates(result["skills"][0], "gain")) == (2, 2, [None])
    model = Model()
    code, result = evaluate(model, "--resume")
    assert (code, result["harness_failures"], len(model.judged), model.hunted) == (2, 1, 1, {})
    assert Counter(each["graded_with"] + each["graded_without"] for each in result["skills"][0]["assertions"]) == {1: 1}


@pytest.mark.not_on("claude")
def test_a_skill_that_never_fired_is_demanded_and_a_capped_run_goes_on(agent_flags, capsys):
    library = shutil.copytree(Path(__file__).parents[2] / "examples/library", "library")
    flags = ["--scripted", "parrot", "--skill", "licence-audit", "--price", "1000,1000", "--output-dir", "run"]
    assert main(["eval", library, *agent_flags, *flags, "--jobs", "1", "--max-cost-usd", "1"]) == 2
    assert "warning" not in capsys.readouterr().err
    options = dict(zip(agent_flags[::2], agent_flags[1::2], strict=True))
    options = {flag[2:].replace("-", "_"): value for flag, value in options.items()}
    outcome = cib_bench.evaluate(
        library, skill="licence-audit", scripted="parrot", price="1000,1000", output_dir="run", resume=True, **options
    )
    (found,) = outcome.skills
    assert (bool(outcome), found.finding, found.gain.rate, found.demanded.gain.rate) == (True, "never_fired", 0, 1)
    assert outcome.result.cost.trials == 6, "three trials, and the judge's call for each"
    write({"library/skills/licence-audit/SKILL.md": skill("licence-audit")})
    with pytest.raises(cib_bench.InputError, match="had finished"):
        cib_bench.evaluate(library, skill="licence-audit", scripted="parrot", output_dir="run", resume=True, **options)


@pytest.mark.not_on("claude")
def test_rules_are_compared_with_and_without_their_file(evaluate, agent_flags, capsys):
    example = Path(__file__).parents[2] / "examples/rules/cib.yaml"
    assert main(["eval", str(example), *agent_flags, "--scripted", "hasty", "--output-dir", "run", "--json"]) == 0
    (found,) = json.loads(capsys.readouterr().out)["skills"]
    kept = {each["text"]: (each["passed_with"], each["passed_without"]) for each in found["assertions"]}
    assert (kept["test"], kept["no-force"]) == ((1, 0), (2, 2))
    assert "keeps these unasked: generated, no-force." in found["why"]


def test_a_plugins_graders_read_what_the_agent_really_did(evaluate):
    graders = {
        "skill": "type: tool_used\ntool: Skill\ninput_match: reports",
        "command": """type: tool_used\ntool: Bash\ninput_match: '"command":"echo Ahoy'""",
        "content": "type: regex\npattern: ^ahoy$\nflags: im\ntarget: {source: file, path: report.md}",
        "new": "type: file_exists\npath: '*.md'",
        "given": "type: regex\npattern: Calm\ntarget: {source: file, path: log/sea.txt}",
    }
    write(
        {
            "repo/.claude-plugin/plugin.json": {"name": "office"},
            "repo/skills/reports/SKILL.md": skill("reports"),
            "repo/evals/one/case.yaml": "execution: {prompt: Write a status report.}\ncontext: {add_dirs: [log]}",
            "repo/evals/one/log/sea.txt": "Calm",
            **{f"repo/evals/one/graders/{name}.md": f"---\n{fields}\n---\n" for name, fields in graders.items()},
        }
    )
    (found,) = evaluate(Model())[1]["skills"]
    counted = {each["text"]: (each["passed_with"], each["passed_without"]) for each in found["assertions"]}
    is_scripted = any("from a script" in (each["ungraded"] or "") for each in found["assertions"])
    assert counted.pop("command") == ((0, 0) if is_scripted else (1, 0))
    assert counted == {"skill": (1, 0), "content": (1, 0), "new": (1, 1), "given": (1, 1)}


@pytest.mark.not_on("claude")
def test_a_trial_in_an_inner_folder_is_graded_on_what_it_left_there(evaluate):
    paths = ("top.md", "out/report.md", "given.md")
    asserted = [*({"type": "file_exists", "path": path} for path in paths), {"never": {"changed": "*.py"}}]
    folder = "repo/app/.agents/skills/reports"
    write({f"{folder}/SKILL.md": skill("reports"), f"{folder}/evals/evals.json": cases(*asserted, expected_skill=None)})
    write({"repo/.gitignore": "out/", "repo/app/given.md": "Given."})
    commit()
    work = Shell("mkdir -p out; echo a | tee ../top.md out/report.md")
    _, result = evaluate(script(work, Answer("Done.")))
    counted = [(each["passed_with"], each["passed_without"]) for each in result["skills"][0]["assertions"]]
    assert counted == [(0, 0), (1, 1), (1, 1), (1, 1)]


@pytest.mark.not_on("claude")
def test_the_judge_is_shown_output_that_git_ignores_and_a_binary_file_fails_no_assertion(evaluate):
    folder, shown = "repo/.agents/skills/reports", []
    asserted = cases("The report greets.", "The deck has a title.", {"never": {"changed": "*"}}, expected_skill=None)
    write({f"{folder}/SKILL.md": skill("reports"), f"{folder}/evals/evals.json": asserted})
    write({"repo/.gitignore": "out/\nsite/\ntarget/\n*.pdf"})
    commit()
    work = Shell(
        "mkdir out site target; echo Ahoy > out/report.md; printf 'a\\0' > deck.pdf; echo a > target/CACHEDIR.TAG; "
        "for page in $(seq 60); do echo $page > site/$page; done"
    )

    def model(conversation):
        if '"task": "grade"' not in conversation.prompt:
            return script(work, Answer("Done."))(conversation)
        shown.append(re.findall(r'"path": "(.*?)"', conversation.prompt))
        return Answer(json.dumps({"grades": [{"id": 1, "quote": "Ahoy", "passed": True}, {"id": 2, "passed": None}]}))

    code, result = evaluate(model)
    assert (code, result["harness_failures"]) == (0, 0)
    assert (shown[0][:3], len(shown[0])) == (["deck.pdf", "out/report.md", "site/1"], 62)
    report, deck, rule = result["skills"][0]["assertions"]
    assert (report["passed_with"], deck["graded_with"], rule["passed_with"]) == (1, 0, 1)
    assert "could not be shown" in deck["ungraded"]


def test_a_manual_only_skill_is_called_by_its_name_in_both_its_versions(agent_flags, capsys):
    def manual(name, word):
        body = BODY.replace("Ahoy", word) + "Be brief.\nBe kind.\n"
        return skill(name, body).replace("description:", "disable-model-invocation: true\ndescription:")

    write(
        {
            "repo/skills/old/SKILL.md": manual("old", "Ahoy"),
            "repo/skills/old/agents/openai.yaml": "policy: {allow_implicit_invocation: false}",
            "repo/skills/old/evals/evals.json": cases({"said": "Ahoy"}, {"said": "Greetings"}),
        }
    )
    commit()
    Path("repo/skills/old").rename("repo/skills/reports")
    write({"repo/skills/reports/SKILL.md": manual("reports", "Greetings")})
    assert main(["eval", "repo", *agent_flags, "--scripted", "parrot", "--against", "HEAD", "--json"]) == 0
    (found,) = json.loads(capsys.readouterr().out)["skills"]
    assert [(each["passed_with"], each["passed_without"]) for each in found["assertions"]] == [(0, 1), (1, 0)]
    assert found["fired"]["rate"] == 1
