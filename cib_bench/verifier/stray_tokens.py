"""Finds one trial's token in another's evidence, which means that trials were not isolated or rows were swapped."""

import re
from collections.abc import Iterable

from cib_bench.formats import limits
from cib_bench.formats.errors import Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.suites.routing.tokens import TOKEN_LENGTH, Tokens, derive_tokens

# Turning every hex digit into "0" makes the search a literal one, several times faster than a character class.
_HEX_AS_ZERO = bytes(ord("0") if byte in b"0123456789abcdef" else ord(" ") for byte in range(256))
_HEX_RUN = re.compile(b"0" * TOKEN_LENGTH + b"0*")


class StrayTokens:
    """Keeps only the token-like strings that are not their own trial's. They are few, so memory stays small."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[str, int, str]] = {}

    def collect(self, row: EvidenceRow, own: Tokens, file: str, line: int) -> None:
        texts = [*row.delivered, row.receipt, row.answer or ""]
        for step in row.steps:
            texts += step.input, step.output
        data = "\n".join(texts).encode()
        for run in _HEX_RUN.finditer(data.translate(_HEX_AS_ZERO)):
            start, end = run.span()
            # A token may touch other hex digits on one side, as after an escape.
            for offset in {start, end - TOKEN_LENGTH}:
                candidate = data[offset : offset + TOKEN_LENGTH].decode()
                if candidate not in own:
                    self._found.setdefault(candidate, (file, line, row.id))

    def foreign(self, key: bytes, design_sha256: str, trial_ids: Iterable[str]) -> list[Problem]:
        if not self._found:
            return []
        problems = [
            Problem(f"another trial's token: it holds the {name} of trial {owner}", *self._found[token])
            for owner in trial_ids
            for name, token in zip(Tokens._fields, derive_tokens(key, design_sha256, owner), strict=True)
            if token in self._found
        ]
        return sorted(problems, key=lambda problem: problem[1:])[: limits.PROBLEMS]
