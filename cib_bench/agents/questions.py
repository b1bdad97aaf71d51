"""Tells an answer that waits for the user from one that merely ends with an offer.

It reads English wording, so it only chooses the advice for a miss, and never an outcome.
"""

import re

from cib_bench.agents.lost_calls import without_code

_CLOSING_CHARS = 800
"""A question may be followed by a list of choices, and by what the model will do once it knows."""

_NOT_THE_MODELS_VOICE = re.compile(r'^[ \t]*[#>|].*|"[^"\n]*"|\u201c[^\u201d\n]*\u201d', re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+")
_OFFER = re.compile(
    r"^(?:(?:do you )?(?:want|need)|would you (?:like|want)|would it help)"
    r"|^(?:shall|should|can) I (?!.*\bor\b)(?!proceed)"
    r"|\b(?:also|else|anything|if you|help\?|make sense|(?:look|sound)s? (?:good|right)|do you think)",
    re.IGNORECASE,
)
_TO_THE_USER = re.compile(r"\b(?:your?|(?:shall|should) I)\b.*\?$", re.IGNORECASE)
_OPEN_QUESTION = re.compile(r"(?:which|what|where|who|when|how (?:many|much|long))\b.*\?$", re.IGNORECASE)
_REQUEST = re.compile(
    r"\bplease (?:provide|share|paste|send|attach|specify|clarify|confirm|tell me|point me)"
    r"|\b(?:can|could) you (?:provide|share|paste|send|clarify|tell me)"
    r"|^(?:tell me|let me know) (?:which|what|where)|\bI(?:.ll)? need (?:you to|to know)",
    re.IGNORECASE,
)


def asks_the_user(answer: str) -> bool:
    """Whether the answer ends by asking for something that the model needs in order to go on."""
    closing = _NOT_THE_MODELS_VOICE.sub("", without_code(answer))[-_CLOSING_CHARS:].replace("*", "")
    for line in closing.splitlines():
        sentences = _SENTENCE_END.split(line.strip("-0123456789.) \t"))
        asking = [each for each in sentences if _TO_THE_USER.search(each) or _REQUEST.search(each)]
        # One that the same line goes on to answer is rhetorical.
        asking += filter(_OPEN_QUESTION.match, sentences[-1:])
        if any(not _OFFER.search(sentence) for sentence in asking):
            return True
    return False
