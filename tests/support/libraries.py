"""Small libraries of skills on disk."""

import json
from pathlib import Path

from cib_bench.cases.library import read_library_cases
from cib_bench.cases.search import find_case_files
from cib_bench.formats.errors import Problem
from cib_bench.skills.discovery import find_skills
from tests.support.checks import write_files


def page(name, description="Does one job."):
    return f"---\nname: {name}\ndescription: {description}\n---\nSteps.\n"


TWO_SKILLS = {"skills/notes/SKILL.md": page("notes"), "skills/charts/SKILL.md": page("plot")}


def write(files):
    """Whatever is not text is written as JSON."""
    write_files({path: each if isinstance(each, str) else json.dumps(each, indent=1) for path, each in files.items()})


def write_small_library():
    """Under the `keyword` policy, `prose` steals the second case of `notes`, and the other three cases are right."""
    cases = {
        "Write the release notes.": "notes",
        "Give a summary of the new version.": "notes",
        "Polish my email.": "prose",
        "Plot the sales chart.": "charts",
    }
    write(
        {
            "library/notes/SKILL.md": page("notes", "Write release notes."),
            "library/prose/SKILL.md": page("prose", "Polish an email, or write a summary of a new version."),
            "library/charts/SKILL.md": page("charts", "Plot a chart."),
            "library/evals/cases.json": [{"prompt": prompt, "expected": name} for prompt, name in cases.items()],
        }
    )


def library_cases(files, **options):
    write(TWO_SKILLS | files)
    skills = find_skills([Path()]).skills
    found = find_case_files([Path()], skills)
    read = read_library_cases(found.paths, skills, strays=found.strays, **options)
    return read._replace(warnings=[*found.warnings, *read.warnings])


def faults_in(read):
    """Those of whole files, and those of single cases, as text."""
    of_cases = (Problem(case.fault, case.file, case.line) for case in read.cases if case.fault)
    return "\n".join(map(str, [*(each for problems in read.faults.values() for each in problems), *of_cases]))


def meaning(read):
    """Each prompt with `+skill` for use, `-skill` for avoid, and `none`."""
    return {
        case.prompt: " ".join([*(f"+{n}" for n in case.use), *(f"-{n}" for n in case.avoid), *["none"] * case.none])
        for case in read.cases
    }
