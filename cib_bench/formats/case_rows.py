"""What every format of case file comes down to: prompts that should or should not trigger."""

from typing import NamedTuple

from cib_bench.formats.choices import shown
from cib_bench.formats.errors import Problem
from cib_bench.formats.text import as_read

# A spreadsheet saves TRUE and FALSE in its own language. `x` is not here: it means yes to some and no to others.
_YES = """
    true yes y t 1 1.0 1,0 1.00 1,00 wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz
    doğru dogru adevărat истина істина αληθές αληθες ja oui sí si sì sim tak да 是 はい
"""
_NO = """
    false no n f 0 0.0 0,0 0.00 0,00 falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis
    yanl\u0131ş yanliş fals ложь хибність ψευδές ψευδες nein nee nej nei non não nie нет 否 いいえ
"""
_ANSWERS = {word.casefold(): words is _YES for words in (_YES, _NO) for word in words.split()}
_LABEL_CHARS = 80


class CaseRow(NamedTuple):
    prompt: str
    label: str | None
    required: bool
    line: int


class CaseRows:
    """Collects the cases of one file, and what is wrong with them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: list[CaseRow] = []
        self.faults: list[Problem] = []
        self.warnings: list[Problem] = []

    def add(self, line: int, prompt: str | None, answer: str | bool, id: str | None) -> None:
        required = answer if isinstance(answer, bool) else truth_of(answer)
        label = (id or "").strip()
        if required is None:
            found = f"is {shown(str(answer))}" if str(answer).strip() else "is blank"
            self.refuse(line, f"should_trigger {found}; write true or false, or delete the case")
        elif not prompt or not prompt.strip():
            self.refuse(line, "the prompt is blank; write one, or delete the case")
        elif len(label) > _LABEL_CHARS:
            self.refuse(line, f"the id has {len(label):,} characters, and may have {_LABEL_CHARS}")
        else:
            self.rows.append(CaseRow(prompt, label or None, required, line))

    def refuse(self, line: int, cause: str) -> None:
        self.faults.append(Problem(cause, self.name, line))

    def warn(self, line: int, cause: str) -> None:
        self.warnings.append(Problem(cause, self.name, line))


def truth_of(answer: str) -> bool | None:
    return _ANSWERS.get(as_read(answer).casefold())
