"""A researcher's own families and wordings, as typed records."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from cib_bench.formats.design import LabelSource, Layer
from cib_bench.formats.fields import Prose, Slug


class Pair(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Two requests that are as alike as can be, except that the condition holds in only one."""

    when_true: Prose
    when_false: Prose


class OwnFamily(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One condition, and the situations that it is tried in."""

    name: Slug
    condition: Annotated[Prose, Meta(description='A clause that can follow "If".')]
    situations: Annotated[tuple[Pair, ...], Meta(min_length=1)]
    layer: Layer = "realistic"
    label_source: Annotated[LabelSource, Meta(description="Who decided which situation is true.")] = "author"


class OwnWording(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A way of wording the rule, which becomes an arm."""

    name: Slug
    template: Annotated[Prose, Meta(description="Must hold {condition} and {action}, and may hold {use}.")]


class FamiliesFile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What `--families` adds to a study."""

    schema_version: Literal["cib-families/1"]
    families: tuple[OwnFamily, ...] = ()
    wordings: tuple[OwnWording, ...] = ()
