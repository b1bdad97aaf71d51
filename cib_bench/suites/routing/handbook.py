"""Sections for a long AGENTS.md. They name no command or file, and none bears on the tasks or on the rule."""

from cib_bench.suites.seeded import SeededRandom

# fmt: off
_SERVICES = (
    "accounts", "billing", "catalogue", "checkout", "delivery", "exports", "gateway", "identity", "inventory",
    "invoicing", "loyalty", "media", "messaging", "onboarding", "payments", "pricing", "reporting", "returns",
    "reviews", "scheduling", "search", "shipping", "support", "warehouse",
)
# fmt: on
_CONVENTIONS = (
    "Public functions in the {service} service carry type annotations and a one-line summary.",
    "Changes to {service} are reviewed by someone from the {other} team as well as by its owners.",
    "The {service} service talks to {other} through its published interface, never through shared tables.",
    "Timestamps in {service} are stored in UTC and converted only for display.",
    "Amounts of money in {service} are whole numbers of the smallest unit, with the currency beside them.",
    "Error messages from {service} say what went wrong and what the caller can do about it.",
    "A new dependency of {service} needs a maintained upstream and a licence that we already ship.",
    "Tests of {service} build their own data and leave nothing behind.",
    "Logs from {service} are structured, and hold no names, addresses or card details.",
    "A field that {service} has published stays for two releases after it is deprecated.",
    "Calls from {service} to {other} have a deadline, and the caller decides what happens when it passes.",
    "Background jobs in {service} are safe to repeat, because delivery is at least once.",
    "Identifiers in {service} are opaque strings; callers must not parse them or sort by them.",
    "Migrations of {service} add before they remove, so that the previous release keeps working.",
    "Text that {service} shows to customers goes through the translation catalogue.",
    "Lists from {service} come in pages with a cursor, and the order is always stated.",
    "Configuration for {service} is checked at start-up, and an unknown key is an error.",
    "Generated code in {service} is regenerated from its source rather than edited.",
    "Dashboards for {service} show traffic, errors and latency before anything else.",
    "Every alert from {service} has an owner and a first step that a newcomer can follow.",
    "Refactoring of {service} goes in a commit of its own, apart from changes of behaviour.",
    "Comments in {service} give reasons; the code already says what it does.",
    "Events from {service} are named in the past tense, and {other} may receive them out of order.",
    "Input to {service} is validated once, at the edge, and trusted from there on.",
    "A flaky test of {service} is a bug, and is fixed or removed within the week.",
    "Uploads to {service} are limited in size and checked by content rather than by name.",
    "Customer records that {service} copies from {other} are deleted when the original is.",
    "Performance work on {service} starts with a measurement and ends with another.",
    "Forms in {service} have labels, a visible focus and a full keyboard path.",
    "Decisions about the design of {service} are written down with the options that were turned away.",
)
_CONVENTIONS_PER_SECTION = 8

HEADING = "# Engineering handbook\n\nConventions for everyone who works on the shop's services."


def draw_sections(draws: SeededRandom) -> list[str]:
    return [_section(draws, service) for service in draws.shuffled(_SERVICES)]


def _section(draws: SeededRandom, service: str) -> str:
    others = [name for name in _SERVICES if name != service]
    sentences = [
        convention.format(service=service, other=draws.choice(others))
        for convention in draws.sample(_CONVENTIONS, _CONVENTIONS_PER_SECTION)
    ]
    paragraphs = (" ".join(sentences[start : start + 2]) for start in range(0, len(sentences), 2))
    return "\n\n".join((f"## {service.capitalize()}", *paragraphs))
