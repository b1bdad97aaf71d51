"""Tells by a case file's place which skill it is for."""

import os
import re
from pathlib import Path

from cib_bench.cases.sheet import NotCasesError
from cib_bench.cases.skill_names import SkillNames
from cib_bench.formats.errors import shown
from cib_bench.skills.discovery import are_twins, skill_in
from cib_bench.skills.folders import PAGE

_AROUND_A_NAME = re.compile(r"(?:^|[._-])(?:trigger(?:s|ing)?|evals?|tests?|cases|prompts|queries|set)(?=$|[._-])")


def owner_of(path: Path, names: SkillNames, named: bool = False) -> str | None:
    """Return the skill that the file lies in, that it or a folder above is named after, or its plugin's only one."""
    whole = Path(os.path.abspath(path))
    words = [whole.stem, _AROUND_A_NAME.sub("", whole.stem).strip("._-"), whole.parent.name]
    for folder in whole.parents:
        if skill := names.in_folder(folder):
            return skill.name
        if names.holds_skills(folder):
            break
        if os.path.lexists(folder / PAGE) and (found := skill_in(folder)):
            twin = names.find(found.name, os.fspath(path))
            is_a_copy = twin and (named or are_twins(folder, twin.folder))
            if not names.skills or is_a_copy:
                return twin.name if twin else found.name
            raise NotCasesError(
                f"it belongs to the skill {shown(found.name)} around it, which is not in the library", os.fspath(path)
            )
        if os.path.exists(folder / ".git"):
            break
        words.append(folder.name)
    of_plugin = names.of_plugin_around(whole)
    only = of_plugin[0].name if len(of_plugin) == 1 else None
    return next((skill.name for word in words if word and (skill := names.named(word, whole))), only)
