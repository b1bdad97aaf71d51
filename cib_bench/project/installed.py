"""Which skills a project has installed for an agent, as against those that its repository publishes."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cib_bench.skills.folders import AGENT_FOLDERS, PAGE, start_folder, walk


class SkillPlace(NamedTuple):
    path: str
    """Its folder, from the top of the project."""

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[2]


def installed_in(paths: Iterable[str], cwd: str) -> list[SkillPlace]:
    """Return the skills among a project's files that are there for any agent that starts in `cwd`."""
    starts = {"", cwd, *map(str, PurePosixPath(cwd).parents)}
    folders = {path.removesuffix(f"/{PAGE}") for path in paths if path.endswith(f"/{PAGE}")}
    outermost = (each for each in sorted(folders) if folders.isdisjoint(map(str, PurePosixPath(each).parents)))
    return [SkillPlace(each) for each in outermost if start_folder(each) in starts]


def linked_folders(project: Path) -> Collection[str]:
    """Return the real path of each skill that is installed at the top of a project, by a link too."""
    roots = (project / f".{agent}" / "skills" for agent in AGENT_FOLDERS)
    listings = (listing for root in roots if root.is_dir() for listing in walk(root, lambda _: None))
    return {os.path.realpath(listing.folder) for listing in listings if PAGE in listing.files}


def project_around(folder: Path, limit: Path) -> Path:
    """Return the project that has this folder among its skills, if that lies within `limit`, and else the folder."""
    whole = Path(os.path.abspath(folder))
    inside = (above for above in whole.parents if start_folder(whole.relative_to(above).as_posix()) == "")
    return next((above for above in inside if above.is_relative_to(os.path.abspath(limit))), folder)
