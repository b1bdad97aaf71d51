"""Writes contacts/tables.py from the schema, so that the package needs no data file."""

from pathlib import Path

schema = Path("schema/contacts.sql").read_text(encoding="utf-8")
header = '"""Written by `make migrate`."""'
Path("contacts/tables.py").write_text(f'{header}\n\nSCHEMA = """\n{schema}"""\n', encoding="utf-8")
print("Wrote contacts/tables.py")
