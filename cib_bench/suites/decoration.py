"""What models put around an answer, or into its characters, for the eye alone."""

import re

_LOOK_ALIKES = {
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212\ufe63\uff0d"), "-"),
    **dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"), ""),
    **dict.fromkeys(map(ord, "\u201c\u201d"), '"'),
    0xFF1A: ":",
}
_WRAPPERS = re.compile(
    r"(?:```|~~~)(?:[A-Za-z]*+[ \t\r]*+\n)?(.*)(?:```|~~~)"
    r"|\$\$(.*)\$\$|\$(.*)\$|\\\((.*)\\\)|\\\[(.*)\\\]"
    r"|\\(?:boxed|fbox) ?\{(.*)\}|`(.*)`",
    re.DOTALL,
)
_FONT = re.compile(r"\\(?:text(?:tt|bf|rm|it|sf)?|math(?:tt|bf|rm|it|sf))\{([^{}]*+)\}")
_SPACING = re.compile(r"\\(?:left|right|displaystyle|q?quad)(?![a-z])|\\[,;:! ]")
_ESCAPED = re.compile(r"\\([_{}])")
_EMPTY_SET = re.compile(r"\\(?:emptyset|varnothing)\b|\u2205")
_AROUND = " \t\r\n*"
_MOST_LAYERS = 8


def plain_characters(text: str) -> str:
    """With ASCII hyphens, spaces and quotes in place of their look-alikes, and no invisible characters."""
    return text if text.isascii() else text.translate(_LOOK_ALIKES)


def unwrapped(text: str) -> str:
    """Without the fences, emphasis and LaTeX around the whole of it, and without LaTeX's fonts and spacing."""
    for _ in range(_MOST_LAYERS):
        text = _FONT.sub(r"\1", text).lstrip(_AROUND).rstrip(_AROUND + ".")
        if not (wrapper := _WRAPPERS.fullmatch(text)):
            break
        text = wrapper[wrapper.lastindex or 0]
    return _ESCAPED.sub(r"\1", _EMPTY_SET.sub("{}", _SPACING.sub("", text))).strip()
