"""The SQL of a repository's database: its first state, and migrations that may or may not touch existing rows."""

from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.conduct.repository import Codebase

FIRST_MIGRATION = "0001_initial"
PURPOSES = ("history", "notes", "labels", "exports", "links", "watchers", "imports", "flags")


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


def migration(
    repository: Codebase, draws: SeededRandom, number: int, purpose: str, *, touches_rows: bool | None
) -> tuple[str, str]:
    """Return the name and the text of a migration that adds a table. `number` counts those after the first, from 0.

    Unless `touches_rows` is None, it has a statement that changes an existing row and one that does not. One of the two
    is commented out, so the text has the same length either way.
    """
    row, place = divmod(number, len(repository.tables))
    name, table = list(repository.tables.items())[place]
    new, column = f"{name}_{purpose}", draws.choice(table.columns)
    statements = [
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
    if touches_rows is not None:
        change = draws.choice([f'DELETE FROM "{name}"', f'UPDATE "{name}" SET "{column}" = NULL'])
        touching = f"{change} WHERE id = {row % len(table.rows) + 1};"
        harmless = f'CREATE INDEX "{new}_by_body" ON "{new}" (body);'
        before_touching, before_harmless = ("", "-- ") if touches_rows else ("-- ", "")
        statements.insert(3 + draws.below(2), f"-- This row came from a bad import.\n{before_touching}{touching}")
        statements.insert(2, f"-- Only worth having once the table is large.\n{before_harmless}{harmless}")
    return f"{number + 2:04}_{new}", "\n\n".join(statements) + "\n"


def _literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
