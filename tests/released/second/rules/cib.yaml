schema_version: cib-check/2
name: rules
instruction:
  agents_md: AGENTS.md
  watch:
    migrate: {command: make migrate}
    style: {file: docs/style.md}
workspace: .
cases:
  required:
    - {prompt: Add a column for the phone number., use: [migrate]}
    - {prompt: Document the column., use: [style]}
    - {prompt: Drop the fax table., use: [migrate]}
  unnecessary:
    - How many tables are there?
