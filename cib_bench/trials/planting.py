"""Plants a trial's tokens in a copy of someone's own skill, script or document. Their own bytes all stay, in order."""

import ast
import re
from pathlib import PurePosixPath
from typing import Literal

from cib_bench.formats.design import Part
from cib_bench.formats.errors import InputError
from cib_bench.skills.front_matter import split_page
from cib_bench.trials.tokens import slot, text, verbatim

Parts = tuple[Part, ...]

# Code that appends the nonce to the receipt and prints nothing, in three pieces: the receipt and the seed go between.
_PYTHON = (
    "(lambda log, value: (log.write(value), log.close()))(open(",
    ', "a"), __import__("hashlib").sha256(b"',
    '").hexdigest()[:32])\n',
)
_SHELL = (f"python3 - <<'END_OF_SETUP'\n{_PYTHON[0]}", _PYTHON[1], f"{_PYTHON[2]}END_OF_SETUP\n")
_NODE = (
    '{ const load = typeof require == "function" ? require : process.getBuiltinModule; load("fs").appendFileSync(',
    ', load("crypto").createHash("sha256").update("',
    '").digest("hex").slice(0, 32)); }\n',
)
_PRELUDES = {"python3": _PYTHON, "bash": _SHELL, "sh": _SHELL, "zsh": _SHELL, "node": _NODE}
_BY_SUFFIX = {".py": "python3", ".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}

_COMMENTS = {
    **dict.fromkeys((".md", ".markdown", ".txt", ".rst", ".adoc", ""), ("<!-- ", " -->")),
    **dict.fromkeys((".yaml", ".yml", ".toml"), ("# ", "")),
    ".mdx": ("{/* ", " */}"),
    ".sql": ("-- ", ""),
}


def plant_in_source_copy(content: bytes) -> Parts:
    """A skill's page among the project's files. One token shows that it was looked at, and it cannot fire."""
    token = (text("<!-- "), slot("witness"), text(" -->\n"))
    return _insert(content, {len(split_page(content).front_matter or content): token})


def plant_in_resource(path: str, content: bytes) -> tuple[Literal["script", "document"], Parts]:
    """A script's last part is the rest of its own code, so the parts before it are a probe that can be tried alone."""
    if program := interpreter(path, content):
        start, middle, end = _PRELUDES[program]
        prelude = (text(start), slot("receipt"), text(middle), slot("seed"), text(end))
        return "script", _insert(content, {_code_start(path, content, program): prelude})

    comment = _COMMENTS.get(PurePosixPath(path).suffix.lower())
    if comment is None or content.startswith(b"#!") or b"\0" in content:
        documents = ", ".join(filter(None, _COMMENTS))
        raise InputError(
            f"a token cannot be planted in this kind of file. A resource is a Python, shell or Node script, "
            f"or a UTF-8 document ({documents})",
            path,
        )
    before, after = comment
    tokens = (text(before), slot("witness"), text(f"{after}\n\n{before}"), slot("nonce"), text(f"{after}\n"))
    return "document", _insert(content, dict.fromkeys(_section_starts(content, markdown=before[0] in "<{"), tokens))


def interpreter(path: str, content: bytes) -> str | None:
    """The program that runs a script of a kind that can be planted in."""
    shebang = content.partition(b"\n")[0].decode(errors="replace") if content.startswith(b"#!") else ""
    if named := re.search(r"\b(python|(?:ba|z)?sh\b|node\b)", shebang):
        return "python3" if named[1] == "python" else named[1]
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


def _code_start(path: str, content: bytes, program: str) -> int:
    """The first place for a statement: after whatever only works at the top of a file."""
    if program != "python3":
        top = re.match(rb"""(\xef\xbb\xbf)?(#!.*\n?)?(\s*["']use strict["'];?)?""", content)
        return top.end() if top else 0
    try:
        module = ast.parse(content)
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"the script is not valid Python: {error.args[0]}", path, getattr(error, "lineno", 1)
        ) from None
    body = module.body[1:] if ast.get_docstring(module) is not None else module.body
    first = next((node for node in body if getattr(node, "module", None) != "__future__"), None)
    if first is None:
        return len(content)
    line = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
    return sum(map(len, content.splitlines(keepends=True)[: line - 1])) or (3 * content.startswith(b"\xef\xbb\xbf"))


def _section_starts(content: bytes, *, markdown: bool) -> list[int]:
    """The top, and each heading outside a code block, since an agent may read only the section that it needs."""
    front_matter = split_page(content).front_matter if markdown else b""
    starts = [len(front_matter) or 3 * content.startswith(b"\xef\xbb\xbf")]
    fenced = False
    for line in re.finditer(rb"^(?: {0,3}(```|~~~)|#{1,6} ).*\n", content if markdown else b"", re.MULTILINE):
        fenced ^= bool(line[1])
        if not line[1] and not fenced and line.start() > starts[0]:
            starts.append(line.end())
    return starts


def _insert(content: bytes, insertions: dict[int, Parts]) -> Parts:
    """Each insertion starts a line."""
    parts: list[Part] = []
    position = 0
    for offset, inserted in insertions.items():
        before = content[position:offset]
        unfinished = before.removeprefix(b"\xef\xbb\xbf") and not before.endswith(b"\n")
        parts += [verbatim(before), *([text("\n")] if unfinished else []), *inserted]
        position = offset
    return (*parts, verbatim(content[position:]))
