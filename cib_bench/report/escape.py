"""Users' text stays text: in a terminal, in Markdown, in HTML and in a spreadsheet."""

import re

# Controls, line separators, the marks that reorder text, and what UTF-8 or XML cannot hold. Joiners are left alone,
# because Persian, Indic scripts and emoji need them.
_HIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Right-to-left text needs its direction marks, which act like a letter, and closed embeddings. Overrides it does not.
_RIGHT_TO_LEFT = re.compile(r"[\u05d0-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PLAIN = f"(?:(?!{_HIDDEN.pattern}).|[\u061c\u200e\u200f])*"
_HIDDEN_OR_NEEDED = re.compile(
    f"(?P<needed>[\u061c\u200e\u200f]|[\u202a\u202b]{_PLAIN}\u202c|[\u2066-\u2068]{_PLAIN}\u2069)|{_HIDDEN.pattern}"
)

_MARKDOWN = r"""
      [\\`*\[\]<>|&~$\#@]
    | (?<![^\W_])_ | _(?![^\W_])        # an underscore, except inside a word
    | :(?=//) | (?<=www)\.              # what would make a bare address a link
    | ^[-+=](?![0-9])                   # a bullet, a rule or a heading's underline
"""
_FORMULA = re.compile(r"\s*[-+=@\uff0d\uff0b\uff1d\uff20]")  # East Asian editions take the full-width signs too.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})


def terminal(text: str) -> str:
    r"""One line that cannot move the cursor or reorder its neighbours. Such characters are spelled out, as `\x1b`."""
    pattern = _HIDDEN_OR_NEEDED if _RIGHT_TO_LEFT.search(text) else _HIDDEN
    return pattern.sub(lambda found: found[0] if found.lastgroup else ascii(found[0])[1:-1], text)


def markdown(text: str) -> str:
    """Safe in a paragraph, a heading or a table's cell, but not in a code span. Outer spaces are dropped."""
    escaped = re.sub(_MARKDOWN, r"\\\g<0>", terminal(text).strip(), flags=re.VERBOSE | re.IGNORECASE)
    return re.sub(r"^([0-9]+)([.)])(?= |$)", r"\1\\\2", escaped)


def spreadsheet(text: str) -> str:
    """A cell that is never taken for a formula: an apostrophe goes before one that starts like it."""
    plain = terminal(text)
    return f"'{plain}" if _FORMULA.match(plain) else plain


def html(text: str) -> str:
    """Safe between tags and in a quoted attribute, in HTML and in XML."""
    return terminal(text).translate(_ENTITIES)
