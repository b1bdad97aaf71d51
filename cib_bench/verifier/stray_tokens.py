"""Finds one trial's token in another's evidence, which means that trials were not isolated or rows were swapped."""

from collections.abc import Collection

from cib_bench.formats import limits
from cib_bench.formats.errors import Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.suites.routing.tokens import TOKEN_LENGTH, Tokens, derive_tokens

# Turning every hex digit into "0" makes the search a literal one, several times faster than a character class.
_HEX_AS_ZERO = bytes(ord("0") if byte in b"0123456789abcdef" else ord(" ") for byte in range(256))
_TOKEN_AS_ZEROS = b"0" * TOKEN_LENGTH


class StrayTokens:
    """Keeps only the token-like strings that are not their own trial's, and looks for their owners in batches."""

    def __init__(self, design_sha256: str, trial_ids: Collection[str]) -> None:
        self._design_sha256 = design_sha256
        self._trial_ids = trial_ids
        self._found: dict[str, tuple[str, int, str]] = {}
        self._problems: list[Problem] = []

    def collect(self, row: EvidenceRow, key: bytes, own: Tokens, file: str, line: int) -> None:
        texts = [*row.delivered, row.receipt, row.answer or ""]
        for step in row.steps:
            texts += step.input, step.output
        # An empty text comes last, so that every run of hex digits has an end.
        texts.append("")
        data = "\n".join(texts).encode()
        shape, end = data.translate(_HEX_AS_ZERO), 0
        while (start := shape.find(_TOKEN_AS_ZEROS, end)) >= 0:
            end = shape.find(b" ", start)
            # A token may touch other hex digits on one side, as after an escape.
            for offset in {start, end - TOKEN_LENGTH}:
                candidate = data[offset : offset + TOKEN_LENGTH].decode()
                if candidate not in own:
                    self._found.setdefault(candidate, (file, line, row.id))
                    if len(self._found) >= limits.STRAY_TOKENS:
                        self.foreign(key)

    def foreign(self, key: bytes) -> list[Problem]:
        """The first places, of all collected so far, that hold another trial's token."""
        if found := self._found:
            problems = {
                Problem(f"another trial's token: it holds the {name} of trial {owner}", *found[token])
                for owner in self._trial_ids
                for name, token in zip(Tokens._fields, derive_tokens(key, self._design_sha256, owner), strict=True)
                if token in found
            }
            ordered = sorted(problems.union(self._problems), key=lambda problem: (*problem[1:], problem.cause))
            self._found, self._problems = {}, ordered[: limits.PROBLEMS]
        return self._problems
