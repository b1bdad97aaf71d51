"""Says why a rule that a model wrote may not be what its sentences say. It knows English, and errs towards doubt."""

import re
import shlex
from collections.abc import Iterator, Sequence

from cib_bench.authoring.sentences import Sentence
from cib_bench.formats.errors import shown
from cib_bench.formats.globs import spellings
from cib_bench.formats.rule_faults import command_fault
from cib_bench.formats.rules import Clause, EventPattern, WrittenRule, each_of
from cib_bench.sandbox.trace import Command
from cib_bench.trials.commands import runs_command

_SPAN = re.compile(r"`([^`]+)`")
_JUDGMENT = re.compile(
    r"\b(?:unless|except|exceptions?(?=:)|prefer\w*|consider|ideally|usually|generally|normally|typically"
    r"|(?:if|when|where|whenever|as) (?:\w+ ){0,2}(?:possible|necessary|needed|appropriate|applicable|feasible)"
    r"|try(?: hard)? to|where practical|you may(?! not)|optional(?:ly)?|routine"
    r"|larger?|big(?:ger)?|major|minor|small(?:er)?|significant(?:ly)?|substantial|(?:non-?)?trivial|complex|risky"
    r"|relevant|user-(?:visible|facing)|in doubt"
    r"|(?:user|I) (?:\w+ )?(?:asks?|says?|tells?|instructs?|requests?|approves?)"
    r"|asked|requested|without (?:\w+ )?(?:asking|permission|approval|confirmation))\b",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r"\W*(?:(?:the )?(?:only )?exceptions?|unless|however)\b", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|when|whenever|after|before)\b", re.IGNORECASE)
_ALWAYS = re.compile(r"\b(?:always|every|each)\b", re.IGNORECASE)
_BY_HAND = re.compile(r"\b(?:hand|manual\w*|directly)\b", re.IGNORECASE)
_ONLY = re.compile(r"\b(?:only|otherwise)\b", re.IGNORECASE)
_PROHIBITION = re.compile(
    r"\b(?:never|not?|nor|avoid|forbid\w*|prohibited|banned|instead|rather|only)\b|n['\u2019]t\b(?! forget)", re.I
)
_SOME_RUNS = re.compile(r"\b(?:without|until|directly|(?:to|on|into) (?:the )?`?(?:main|master))\b", re.IGNORECASE)
_SOME_CHANGES = re.compile(
    r"\b(?:existing|already|applied|(?:never|not|don.t) (?:commit|create|add|delete|remove)(?!.*(?:edit|modify)))\b",
    re.IGNORECASE,
)
_PASSES = re.compile(r"\b(?:(?:must|should|they|tests|checks) pass|passes|passing)\b", re.IGNORECASE)
_CODE = re.compile(r"\b(?:code|rust|ruby|kotlin|javascript|typescript|markdown)", re.IGNORECASE)
_KIND_OF_FILE = re.compile(r"(?:\*\*/)?\*\.\w+")
_REGEX_SYNTAX = re.compile(r"\\.|\[[^]]*]")


def doubts(rule: WrittenRule, cited: Sequence[int], sentences: Sequence[Sentence]) -> Iterator[str]:
    """Yield each doubt. `cited` are the places of the rule's own sentences, and its patterns are sound."""
    own = [sentences[at] for at in cited]
    prose = " ".join(f"{each.lead_in} {each.text if each.kind == 'prose' else ''}" for each in own)
    yield from _other_demands(rule, prose)
    prose = _SPAN.sub(" ", prose).replace("_", "")
    if found := _JUDGMENT.search(prose):
        yield f"{shown(found[0])} calls for a judgment"
    if any(_EXCEPTION.match(each.text) for at in cited for each in sentences[at + 1 : at + 2]):
        yield "the next sentence makes an exception"
    if (found := _CONDITION.search(prose)) and not rule.when:
        yield f"the rule has no `when` for the sentence's {shown(found[0])}"
    if rule.then and not rule.when and not _ALWAYS.search(prose):
        yield "the sentence does not ask for it in every task"
    if rule.only and not _ONLY.search(prose):
        yield "the sentence does not forbid it at other times, as `only` does"
    headings = [each.text for each in sentences[: cited[0]] if each.kind == "heading" and each.file == own[0].file]
    is_its_only_way = rule.demand.except_by and _ALWAYS.search(prose)
    if rule.never and not is_its_only_way and not _PROHIBITION.search(" ".join([prose, *headings[-1:]])):
        yield "the sentence forbids nothing"
    text = " ".join([*headings[-1:], *(f"{each.lead_in} {each.text}" for each in own)])
    scope = " ".join([own[0].file.rpartition("/")[0], *(each for each in headings if each.startswith("---"))])
    whole = " ".join(each.text for each in sentences)
    for clause, pattern in rule.clauses():
        unnamed = [*_unnamed(clause, pattern, text, scope), *_unnamed_commands(each_of(pattern.except_by), whole)]
        yield from (f"the sentence does not name {shown(each)}" for each in unnamed)


def _other_demands(rule: WrittenRule, prose: str) -> Iterator[str]:
    """Yield how the rule forbids more than the prose does, or wants less."""
    demand, spans = rule.demand, [span for span in _SPAN.findall(prose) if not command_fault(span)]
    commands, words = each_of(demand.run), _SPAN.sub(" ", prose)
    if rule.never and demand.changed:
        if not demand.except_by and _BY_HAND.search(words):
            yield "without `except_by`, a generator's change would count as one by hand"
        if found := _SOME_CHANGES.search(words):
            yield f"the sentence says {shown(found[0])}, and `changed` is any new, edited or deleted file"
    elif rule.never and commands and not (demand.except_by or demand.matching):
        if found := _SOME_RUNS.search(prose):
            yield f"the sentence says {shown(found[0])}, and the rule forbids every run"
        for span in spans:
            same = [command for command in commands if _is_run(span, command)]
            if same and not any(_is_run(command, span, with_launchers=True) for command in same):
                yield f"the rule does not tell {shown(span)} from {shown(same[0])}"
    elif commands and not rule.never:
        if not demand.ok and _PASSES.search(words):
            yield "without `ok`, a run that fails would keep the rule"
        if len({*commands} & {*spans}) > 1 and not re.search(r"\bor\b", words):
            yield "any one of its commands would keep the rule"


def _is_run(command: str, watched: str, *, with_launchers: bool = False) -> bool:
    started = Command(tuple(shlex.split(command)), "/project", 0)
    return runs_command(started, shlex.split(watched), started.folder, with_launchers=with_launchers)


def left_over(sentence: Sentence, rules: Sequence[WrittenRule]) -> list[str]:
    """Return the sentence's spans of code that none of its rules has to do with."""
    patterns = [pattern for rule in rules for _, pattern in rule.clauses()]
    texts = [_REGEX_SYNTAX.sub(" ", text) for each in patterns for text in (*each.texts, *each.files, *each.commands)]
    spans = _SPAN.findall(sentence.text) if sentence.kind == "prose" else []
    return [
        span for span in spans if not any(_names(text, span) or _names(span, text) for text in texts if _words(text))
    ]


def _unnamed(clause: Clause, pattern: EventPattern, text: str, scope: str) -> Iterator[str]:
    if pattern.run:
        yield from _unnamed_commands(pattern.texts, text)
        yield from (each for each in each_of(pattern.matching) if not _shares_a_word(text, each))
    elif pattern.succeeds:
        yield from (command for command in pattern.texts if command not in text)
    elif pattern.opened:
        yield from (path for path in pattern.texts if not _names(f"{scope} {text}", path))
    elif not pattern.changed:
        yield from (each for each in pattern.texts if not _shares_a_word(text, each))
    # A pattern for a line is of one language, and so is "code".
    any_kind = bool(pattern.added) or (clause == "when" and bool(_CODE.search(text)))
    for glob in pattern.files:
        named = (_KIND_OF_FILE.sub("", each) if any_kind else each for each in spellings(glob))
        if not all(_names(f"{scope} {text}", each) for each in named):
            yield glob


def _unnamed_commands(commands: Sequence[str], text: str) -> Iterator[str]:
    """Prose says "force a push" for `git push --force`. Beside that, `git push -f` is only another spelling."""

    def outline(command: str) -> list[str]:
        return [re.sub(r"^-+(\w).*", r"-\1", word.casefold()) for word in shlex.split(command)]

    named = [command for command in commands if _names(text, command.removeprefix("git "))]
    return (each for each in commands if not any(outline(each) == outline(n) or _is_run(each, n) for n in named))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _names(text: str, name: str) -> bool:
    """Whether each word of the name is in the text, or begins one there, as "commit" begins "committing"."""
    known = set(_words(text))
    stems = (word.removesuffix("s") if len(word) > len("its") else word for word in _words(name))
    return all(any(each.startswith(stem) for each in known) if stem[1:] else stem in known for stem in stems)


def _shares_a_word(text: str, pattern: str) -> bool:
    return any(_names(text, word) for word in _words(_REGEX_SYNTAX.sub(" ", pattern)) if word[1:])
