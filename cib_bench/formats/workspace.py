"""A workspace: the files of a trial and what is watched in them, stored once beside the rows."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from cib_bench.formats.design import DesignFile, Part, is_inside
from cib_bench.formats.fields import Count, Hex256
from cib_bench.formats.reader import RecordDecoder

WatchKind = Literal["skill", "script", "document", "command"]

PROJECT, SKILLS, PLUGINS = AREAS = ("project", "skills", "plugins")
"""The first part of each file's path. Each agent has its own folders for the last two."""


def split_place(path: str) -> tuple[str, str]:
    """A file's area, and its path within that."""
    area, _, rest = path.partition("/")
    if area not in AREAS or not is_inside(rest):
        raise ValueError(f"path {path!r} must stay inside one of {', '.join(AREAS)}")
    return area, rest


def through_links(path: str, links: Mapping[str, str]) -> str:
    """Return the path with each link on its way replaced by that link's target."""
    found = ""
    for name in path.split("/"):
        found = f"{found}/{name}" if found else name
        found = links.get(found, found)
    return found


def _tree_of(place: str) -> tuple[str, str]:
    """Return the project, skill or plugin that holds a place."""
    area, rest = split_place(place)
    return area, "" if area == PROJECT else rest.rpartition("/")[0].partition("/")[0] or rest


class WatchedFile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A file that holds a watch's tokens."""

    path: Annotated[str, Meta(description="It starts with `project/`, `skills/` or `plugins/`.")]
    executable: bool = False
    parts: tuple[Part, ...]

    def __post_init__(self) -> None:
        split_place(self.path)


class Watch(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One thing whose use is observed: by tokens in its `files`, or as it is at its `paths`."""

    name: Annotated[str, Meta(min_length=1)]
    kind: WatchKind
    files: tuple[WatchedFile, ...] = ()
    offered_by: Annotated[
        tuple[str, ...], Meta(description="Texts of which one must reach the model, if there are any.")
    ] = ()
    invoked_as: Annotated[tuple[str, ...], Meta(description="A skill's names in an agent's own mechanism.")] = ()
    marks: Annotated[tuple[Count, ...], Meta(description="The lines of a skill's body that end in a mark.")] = ()
    fires_at: Annotated[Count, Meta(description="How many lines between marks the model must be shown.")] = 1
    calls: Annotated[tuple[str, ...], Meta(description="The other skills that a skill's body names.")] = ()
    command: Annotated[tuple[str, ...], Meta(description="A program, and arguments that it must be given.")] = ()
    paths: Annotated[
        tuple[str, ...] | UnsetType, Meta(description="If it holds no token: its copies, and links to them.")
    ] = UNSET

    def __post_init__(self) -> None:
        if (self.kind == "command") != bool(self.command):
            raise ValueError("a watched command has `command`, and no other watch has")
        if self.command and not is_inside(self.command[0].removeprefix("./")):
            raise ValueError(f"{self.command[0]!r} must be a program's name, or a path inside the project")


class Workspace(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What every trial that names it is given. It is stored as `workspaces/<its SHA-256>.json`."""

    format: Annotated[Literal["cib-workspace/1", "cib-workspace/2"], Meta(description="The second is a user's own.")]
    archive: Annotated[Hex256, Meta(description="Names `workspaces/<this>.zip`, which has the files without tokens.")]
    watches: tuple[Watch, ...]
    plugins: Annotated[
        dict[str, tuple[str, ...]],
        Meta(description="Each folder in `plugins/`, with those in `skills/` that it holds."),
    ] = {}
    cwd: Annotated[str, Meta(description="The folder of the project that the agent starts in.")] = ""
    git: Annotated[
        bool, Meta(description="Whether the project is made a git repository, with all of it committed.")
    ] = False
    everyday: Annotated[
        bool, Meta(description="Whether the agent has its bundled skills, file tools and the project's settings.")
    ] = False
    hooks: bool = False
    whole_listing: Annotated[
        bool, Meta(description="Whether the agent is set to list every description whole, however many there are.")
    ] = False
    project_settings: Annotated[
        bool | UnsetType, Meta(description="Whether the project's settings apply even without `everyday`.")
    ] = UNSET
    links: Annotated[
        dict[str, str] | UnsetType, Meta(description="The target of each symbolic link. Both start with an area.")
    ] = UNSET
    project_skills: Annotated[
        dict[str, str] | UnsetType,
        Meta(description="The place of each skill that the project has installed. An agent with none is given these."),
    ] = UNSET
    plugin_skills: Annotated[
        dict[str, str] | UnsetType,
        Meta(description="The place in `plugins/` of each skill that `plugins` names. Then `skills/` has no copy."),
    ] = UNSET
    left_out: Annotated[
        tuple[str, ...] | UnsetType, Meta(description="The files and links that no trial gets. They stay watched.")
    ] = UNSET
    no_tools: Annotated[bool | UnsetType, Meta(description="Whether the model is only to answer.")] = UNSET

    def __post_init__(self) -> None:
        if len({watch.name for watch in self.watches}) < len(self.watches):
            raise ValueError("two watches have the same name")
        if not all(watch.command or watch.files or watch.paths for watch in self.watches):
            raise ValueError("a watched command has `command`, and any other watch has `files` or `paths`")
        if not all(map(is_inside, filter(None, (self.cwd, *self.plugins)))):
            raise ValueError("`cwd` and `plugins` must stay inside the workspace")
        if any(_tree_of(link) != _tree_of(target) for link, target in (self.links or {}).items()):
            raise ValueError("a link must stay inside its own project, skill or plugin")
        for name, place in (*(self.project_skills or {}).items(), *(self.plugin_skills or {}).items()):
            split_place(f"{SKILLS}/{name}")
            split_place(place)


class PublishedWorkspace(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A workspace's two files, as one row of a release."""

    format: Literal["cib-published-workspace/1"]
    digest: Annotated[Hex256, Meta(description="The `workspace` of a design row: the SHA-256 of `record`.")]
    record: Annotated[str, Meta(description="A `cib-workspace/1` record, as JSON.")]
    archive: Annotated[str, Meta(description="The zip file that the record names, in base64.")]
    marker: Annotated[str | None, Meta(description="As in a design row.")]


def read_workspace(design: DesignFile, digest: str) -> Workspace:
    name = f"{digest}.json"
    return RecordDecoder(Workspace, name, limit_values=False)(design.attachment(name))
