"""Writes an accepted description into the user's SKILL.md, and into its equal copies."""

from pathlib import Path

from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import read_file
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card
from cib_bench.skills.rewriting import overwrite, with_description
from cib_bench.system.secrets import masked


def write_description(config: Path, page: Path, old: str, new: str, *, kept_in: Path) -> list[Path]:
    """Put the description in the page as it is today, so that no edit is lost and no mask is written.

    Returns the copies that were written too. `kept_in` is where the user finds a description that was refused.
    """
    page = page.resolve()
    content = read_file(page)
    today = {read_card(each, "").description for each in (content, masked(content))}
    if today.isdisjoint((old, new)):
        cause = "its description was edited after the trials began, so it is left as it is"
        raise InputError(f"{cause}; the proposal is in {kept_in}", str(page))
    copies = _copies_today(config, page.parent)
    rewritten = {each: with_description(read_file(each), new, str(each)) for each in (page, *copies)}
    for each, text in rewritten.items():
        overwrite(each, text)
    return copies


def _copies_today(config: Path, folder: Path) -> list[Path]:
    """Return the other pages that are equal to this skill's. Left alone, they would keep the old description."""
    try:
        own = check_design(load_config(config), lambda _: None, need_cases=False).own
    except InputError:  # A resumed improvement needs none of today's other files.
        return []
    groups = ({skill.source.resolve(), *skill.copies} for skill in (own.skills if own else ()))
    return sorted(each / PAGE for group in groups if folder in group for each in group - {folder})
