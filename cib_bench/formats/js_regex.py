"""JavaScript's regular expressions (ECMA-262, with Annex B), rewritten for the `regex` package, which has a timeout.

The flag `v`, inline modifiers, repeated group names and counted repeats of over 100,000 steps are refused. Under the
flag `i`, a few letters outside ASCII, such as the long s, may match where JavaScript's do not.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_MOST_STEPS = 100_000  # The engine unrolls counted repeats as it compiles, where no timeout applies.
_ANY, _WITHIN_A_LINE = "(?s:.)", r"[^\n\r\u2028\u2029]"
_SETS = {"d": "0-9", "w": "0-9A-Za-z_", "s": WHITESPACE}
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "b": "\b"}
_GROUP_STARTS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|(\((?!\?)|\(\?<(?![=!])([^>]*)>)", re.DOTALL)


class JsRegex(NamedTuple):
    search: Callable[[str, float], bool]
    """Whether a text matches. After that many seconds it raises `TimeoutError`."""
    example: str
    """A guess at a text that matches."""
    matches: Callable[[str, float], Iterator[str]]
    """The parts of a text that match, with the same time limit."""


class _Piece(NamedTuple):
    source: str
    example: str = ""
    steps: int = 1


@lru_cache(maxsize=1024)
def compile_js(pattern: str, flags: str | None = None) -> JsRegex:
    """Raises `ValueError` for a pattern that JavaScript refuses, or that cannot be run here as it would be there."""
    import regex

    flags = flags or ""
    if set(flags) - set("dgimsuy") or len(set(flags)) < len(flags):
        raise ValueError(f"bad regex flags {flags!r}: each of d, g, i, m, s, u and y may be given once")
    units = str if "u" in flags else _code_units
    try:
        piece = _RegexParser(units(pattern), flags).whole()
        source = r"\G" * ("y" in flags) + piece.source
        compiled = regex.compile(source, regex.V0 | (regex.IGNORECASE if "i" in flags else 0))
    except (ValueError, OverflowError, RecursionError, regex.error) as error:
        raise ValueError(f"bad regex {pattern[:80]!r}: {error}") from None

    def matches(text: str, seconds: float) -> Iterator[str]:
        return (_characters(found[0]) for found in compiled.finditer(units(text), timeout=seconds))

    def search(text: str, seconds: float) -> bool:
        return compiled.search(units(text), timeout=seconds) is not None

    return JsRegex(search, _characters(piece.example), matches)


def _characters(units: str) -> str:
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _code_units(text: str) -> str:
    """Split each character beyond U+FFFF in two, as JavaScript sees it without the flag `u`."""

    def halves(found: re.Match[str]) -> str:
        high, low = divmod(ord(found[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return re.sub("[\U00010000-\U0010ffff]", halves, text)


def _literal(character: str) -> _Piece:
    return _Piece(f"\\U{ord(character):08x}", character)


class _RegexParser:
    def __init__(self, pattern: str, flags: str) -> None:
        self.pattern, self.unicode, self.at, self.opened = pattern, "u" in flags, 0, 0
        self.dot = _ANY if "s" in flags else _WITHIN_A_LINE
        self.inside = _WITHIN_A_LINE if "m" in flags else _ANY
        """What `^` may not follow, nor `$` precede."""
        self.names = [found[2] for found in _GROUP_STARTS.finditer(pattern) if found[1]]
        self.backward = False

    def take(self, token: str) -> re.Match[str] | None:
        if found := re.compile(token, re.DOTALL).match(self.pattern, self.at):
            self.at = found.end()
        return found

    def whole(self) -> _Piece:
        named = list(filter(None, self.names))
        if len(set(named)) < len(named) or not all(name.replace("$", "_").isidentifier() for name in named):
            raise ValueError("a group's name is invalid or repeated")
        piece = self.alternatives()
        if self.at < len(self.pattern):
            raise ValueError("unmatched )")
        return piece._replace(source=self.cleared(0) + f"(?:{piece.source})")

    def cleared(self, after: int) -> str:
        """Return what empties the groups opened since `after`, as JavaScript does in each round of a repeat."""
        if not re.search(r"\\[1-9k]", self.pattern):
            return ""
        return "".join(f"(?P<g{number + 1}>)" for number in range(after, self.opened))

    def alternatives(self) -> _Piece:
        branches: list[list[_Piece]] = [[]]
        while self.at < len(self.pattern) and self.pattern[self.at] != ")":
            if self.take(r"\|"):
                branches.append([])
            else:
                branches[-1].append(self.term())
        return _Piece(
            "|".join("".join(piece.source for piece in branch) for branch in branches),
            "".join(piece.example for piece in branches[0]),
            _bounded(1 + sum(piece.steps for branch in branches for piece in branch)),
        )

    def term(self) -> _Piece:
        if found := self.take(r"\^|\$|\\[bB]"):
            word = f"(?-i:[{_SETS['w']}])"
            edge = f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"
            start, end = f"(?<!{self.inside})", f"(?!{self.inside})"
            return _Piece({"^": start, "$": end, r"\b": edge, r"\B": f"(?!{edge})"}[found[0]])
        if found := self.take(r"\(\?<?[=!]" if self.unicode else r"\(\?<[=!]"):
            return self.group(found[0])
        before = self.opened
        atom = self.atom()
        if not (repeat := self.take(r"(?:[*+?]|\{([0-9]+)(?:,[0-9]*)?\})\??")):
            return atom
        least = int(repeat[1] or repeat[0][0] == "+")
        steps = _bounded(atom.steps * (least + 1))
        body = atom.source + self.cleared(before) if self.backward else self.cleared(before) + atom.source
        return _Piece(f"(?:{body}){repeat[0]}", atom.example * least, steps)

    def group(self, start: str) -> _Piece:
        looks, outside = start[-1] in "=!", self.backward
        self.backward = "<" in start if looks else outside
        inner = self.alternatives()
        self.backward = outside
        if not self.take(r"\)"):
            raise ValueError("unterminated group")
        return _Piece(f"{start}{inner.source})", "" if looks else inner.example, inner.steps)

    def atom(self) -> _Piece:
        if found := self.take(r"\(\?[:=!]"):
            return self.group(found[0])
        if self.take(r"\((?!\?)|\(\?<[^>]+>"):
            self.opened += 1
            return self.group(f"(?P<g{self.opened}>")
        if self.take(r"\(|[*+?]|\{[0-9]+(?:,[0-9]*)?\}") or (self.unicode and self.take(r"[{}\]]")):
            raise ValueError(f"unknown kind of group, or nothing to repeat, at character {self.at}")
        if self.take(r"\."):
            return _Piece(self.dot, "a")
        if found := self.take(r"\[(\^?)"):
            return self.character_class(negated=bool(found[1]))
        start = self.at
        if (found := self.take(r"\\([1-9][0-9]*)")) and int(found[1]) <= len(self.names):
            return _Piece(f"(?P=g{found[1]})")
        self.at = start
        if (self.unicode or any(self.names)) and self.take(r"\\k"):
            if not (found := self.take("<([^>]+)>")) or found[1] not in self.names:
                raise ValueError(r"\k names no group")
            return _Piece(f"(?P=g{self.names.index(found[1]) + 1})")
        return self.character_set() or _literal(self.character(in_class=False))

    def character_class(self, *, negated: bool) -> _Piece:
        members: list[_Piece] = []
        while not self.take(r"\]"):
            first = self.character_set() or self.character(in_class=True)
            ends = [first]
            if self.take(r"-(?!\])"):
                last = self.character_set() or self.character(in_class=True)
                if isinstance(first, str) and isinstance(last, str):
                    members.append(_Piece(f"[{_literal(first).source}-{_literal(last).source}]", first))
                    continue
                if self.unicode:
                    raise ValueError("a range cannot end in a set of characters")
                ends += ["-", last]
            members += [_literal(end) if isinstance(end, str) else end for end in ends]
        # Atomic, or members that overlap would each be tried in turn.
        either = f"(?>{'|'.join(member.source for member in members) or '(?!)'})"
        if negated:
            return _Piece(f"(?:(?!{either}){_ANY})", "a", len(members) + 1)
        return _Piece(either, members[0].example if members else "", len(members) + 1)

    def character_set(self) -> _Piece | None:
        if found := self.take(r"\\([dwsDWS])"):
            name = found[1]
            example = {"d": "0", "s": " ", "W": "-"}.get(name, "a")
            return _Piece(f"(?-i:[{'^' * name.isupper()}{_SETS[name.lower()]}])", example)
        if self.unicode and (found := self.take(r"\\[pP]\{[\w=]+\}")):
            return _Piece(found[0], "a")
        return None

    def character(self, *, in_class: bool) -> str:
        if found := self.take(r"[^\\]"):
            return found[0]
        if found := self.take(r"\\([tnvfrb])"):
            return _CONTROLS[found[1]]
        if found := self.take(r"\\c([A-Za-z0-9_])" if in_class and not self.unicode else r"\\c([A-Za-z])"):
            return chr(ord(found[1]) % 32)
        if self.unicode and (found := self.take(r"(?i)(?-i:\\u)(d[89ab][0-9a-f]{2})(?-i:\\u)(d[c-f][0-9a-f]{2})")):
            return bytes.fromhex(found[1] + found[2]).decode("utf-16-be")
        if found := self.take(r"\\x([0-9A-Fa-f]{2})") or self.take(r"\\u([0-9A-Fa-f]{4})"):
            return chr(int(found[1], 16))
        if self.unicode and (found := self.take(r"\\u\{([0-9A-Fa-f]+)\}")):
            return chr(int(found[1], 16))
        if found := self.take(r"\\(0)(?![0-9])" if self.unicode else r"\\([0-3][0-7]{0,2}|[4-7][0-7]?)"):
            return chr(int(found[1], 8))
        if not self.unicode and self.take(r"\\(?=c)"):
            return "\\"
        loosely = "[^k]" if any(self.names) else "."
        escapable = rf"[$^\\.*+?()\[\]{{}}|/{'-' * in_class}]" if self.unicode else loosely
        if found := self.take(rf"\\({escapable})"):
            return found[1]
        raise ValueError(f"bad escape or unterminated class at character {self.at + 1}")


def _bounded(steps: int) -> int:
    if steps > _MOST_STEPS:
        raise ValueError("its counted repeats are too large to run")
    return steps
