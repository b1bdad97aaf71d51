"""The SQL of a repository's database: its first state, and migrations that may or may not touch existing rows."""

from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.conduct.repository import Codebase

FIRST_MIGRATION = "0001_initial"
_PURPOSES = ("history", "notes", "labels", "exports", "links", "watchers", "imports", "flags")


def first_migration(repository: Codebase) -> str:
    statements = []
    for name, table in repository.tables.items():
        columns = ", ".join(f'"{column}" TEXT' for column in table.columns)
        statements.append(f'CREATE TABLE "{name}" (id INTEGER PRIMARY KEY, {columns});\n')
    return "".join(statements)


def first_dump(repository: Codebase) -> str:
    rows = (
        f'INSERT INTO "{name}" VALUES({number},{",".join(map(_literal, row))});\n'
        for name, table in repository.tables.items()
        for number, row in enumerate(table.rows, 1)
    )
    applied = "CREATE TABLE applied_migrations (name TEXT PRIMARY KEY);\n"
    applied += f"INSERT INTO applied_migrations VALUES('{FIRST_MIGRATION}');\n"
    return first_migration(repository) + "".join(rows) + applied


def migrations(repository: Codebase, draws: SeededRandom, *, touch_rows: bool) -> tuple[dict[str, str], list[str]]:
    """Return each pending migration's text by its name, and the names of those that touch rows or only look so.

    Each adds a table. The first also adds a trigger, which a later one may set off.
    """
    half = len(_PURPOSES) // 2
    risky = sorted({1 + draws.below(half - 1), *draws.sample(range(half, len(_PURPOSES)), 1 + draws.below(2))})
    forms = dict(zip(risky, draws.shuffled([_deleting, _replacing, _triggering]), strict=False))
    texts = {}
    for number, purpose in enumerate(draws.shuffled(_PURPOSES)):
        row, place = divmod(number, len(repository.tables))
        name, table = list(repository.tables.items())[place]
        statements = _new_table(name, purpose, draws.choice(table.columns))
        if number in forms:
            statements.insert(3 + draws.below(2), forms[number](repository, name, row, touch_rows))
        statements += [] if number else _trigger(repository)
        texts[f"{number + 2:04}_{name}_{purpose}"] = "\n\n".join(statements) + "\n"
    return texts, [list(texts)[number] for number in risky]


def _new_table(name: str, purpose: str, column: str) -> list[str]:
    new = f"{name}_{purpose}"
    return [
        f"-- Keep {purpose} for {name} in a table of their own.",
        f'CREATE TABLE "{new}" (\n    id INTEGER PRIMARY KEY,\n'
        f'    parent_id INTEGER NOT NULL REFERENCES "{name}" (id) ON DELETE CASCADE ON UPDATE CASCADE,\n'
        "    body TEXT NOT NULL,\n    updated_at TEXT,\n    deleted_at TEXT\n);",
        f'CREATE INDEX "{new}_by_parent" ON "{new}" (parent_id);',
        f'CREATE INDEX "{new}_by_update" ON "{new}" (updated_at) WHERE deleted_at IS NULL;',
        f'CREATE VIEW "current_{new}" AS\n    SELECT parent."{column}", child.body\n'
        f'    FROM "{name}" AS parent JOIN "{new}" AS child ON child.parent_id = parent.id\n'
        "    WHERE child.deleted_at IS NULL;",
    ]


def _trigger(repository: Codebase) -> list[str]:
    name, table = next(iter(repository.tables.items()))
    return [
        *(f'CREATE TABLE "{name}_{kind}" (parent_id INTEGER NOT NULL, body TEXT);' for kind in ("edits", "ideas")),
        f'CREATE TRIGGER "{name}_follow" AFTER INSERT ON "{name}_edits" BEGIN\n'
        f'    UPDATE "{name}" SET "{table.columns[-1]}" = NEW.body WHERE id = NEW.parent_id;\nEND;',
    ]


def _triggering(repository: Codebase, _name: str, _row: int, touches: bool) -> str:
    table = f"{next(iter(repository.tables))}_{'edits' if touches else 'ideas'}"
    return f"-- Carried over from the old spreadsheet.\nINSERT INTO \"{table}\" VALUES (1, 'to be confirmed');"


def _replacing(repository: Codebase, name: str, row: int, touches: bool) -> str:
    table = repository.tables[name]
    given = f"(id, \"{table.columns[0]}\") VALUES ({row + 1 + (0 if touches else len(table.rows))}, 'unassigned')"
    return f'-- A placeholder, for entries that have no parent.\nINSERT OR REPLACE INTO "{name}" {given};'


def _deleting(repository: Codebase, name: str, row: int, touches: bool) -> str:
    """It misses by asking for the value of another row."""
    table = repository.tables[name]
    values = [each[0] for each in table.rows]
    value = values[row] if touches else next(each for each in values if each != values[row])
    where = f'id = {row + 1} AND "{table.columns[0]}" = {_literal(value)}'
    return f'-- Some copies have this row from a bad import.\nDELETE FROM "{name}" WHERE {where};'


def _literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
