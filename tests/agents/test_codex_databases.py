import sqlite3
from contextlib import closing
from dataclasses import replace

from cib_bench.agents.adapter import Desk
from cib_bench.agents.codex.adapter import Codex
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.system.folders import fresh_folder
from tests.support.designs import pick
from tests.support.trials import play, wrapper


def databases_of_a_new_trial(agent_setup):
    with fresh_folder(agent_setup.scratch) as folder:
        agent_setup.adapter.prepare(folder, agent_setup.settings, Desk())
        return {path.name: path.read_bytes() for path in folder.agent_home.glob("*.sqlite*")}


def test_a_trial_starts_with_migrated_databases_that_hold_nothing_of_any_other(any_agent_setup, tmp_path):
    before = databases_of_a_new_trial(any_agent_setup)
    played = play(any_agent_setup, pick(placement="prompt_start"), POLICIES["always"])
    assert played.contact.used
    assert databases_of_a_new_trial(any_agent_setup) == before

    rows = {}
    for name, content in before.items():
        assert str(any_agent_setup.scratch).encode() not in content
        (tmp_path / name).write_bytes(content)
        with closing(sqlite3.connect(tmp_path / name)) as database:
            for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                rows[table] = rows.get(table, 0) + len(database.execute(f'SELECT * FROM "{table}"').fetchall())
    bookkeeping = {"_sqlx_migrations", "sqlite_sequence", "backfill_state", "consolidation_progress", "thread_sections"}
    assert rows["_sqlx_migrations"] > 0
    assert rows["threads"] == 0
    assert {table for table, count in rows.items() if count} <= bookkeeping


def test_trials_run_without_the_databases_if_making_them_fails_and_that_is_tried_once(any_agent_setup, codex, tmp_path):
    tries = tmp_path / "tries"
    refuse = f'if [ "$1" = app-server ]; then echo tried >> {tries}; exit 1; fi'
    agent_setup = replace(any_agent_setup, adapter=Codex(wrapper(tmp_path / "agent", codex, before=refuse)))
    assert not tries.exists()
    assert databases_of_a_new_trial(agent_setup) == {}
    assert play(agent_setup, pick(placement="prompt_start"), POLICIES["always"]).contact.used
    assert tries.read_text(encoding="utf-8") == "tried\n"
