"""Limits on input and on captured output. Each is far above real use."""

MIB = 1024 * 1024

LINE_BYTES = 64 * MIB
"""One line of a design or evidence file, after decompression."""

ROW_VALUES = 250_000
"""JSON values in one row, or in a prediction's `parsed_answer`. Three bytes of JSON can take sixty of memory."""

REPLY_CHARS = 4_000_000
"""One reply to a single-turn task, with its reasoning. That is about a million tokens."""

LINES = 5_000_000
"""In one file, blank ones included."""

BLANK_LINES_IN_A_ROW = 10_000

STREAMED_BYTES = 64 * 1024 * MIB
"""A file that is read line by line, after decompression."""

HELD_BYTES = 2 * 1024 * MIB
"""A file that must be kept in memory: a run's design, a submission to a release, or a pipe that is read twice."""

DOCUMENT_BYTES = 64 * MIB
"""A file of one JSON record, such as a manifest."""

TRIALS = 2_000_000
"""Rows in one design."""

STRAY_TOKENS = 250_000
"""Token-like strings that the verifier keeps at once. It then looks them up and starts afresh, so none is missed."""

PROBLEMS = 20
"""Faults listed before a reader gives up on a file."""

CAPTURE_BYTES = 64 * MIB
"""One of the agent's logs in one trial. Past it the trial is ended."""

PROCESSES = 100_000
"""Runs of the programs that a task's rules name. Past it the trial is ended."""

RECEIPT_CHARS = MIB
"""A receipt that is kept whole in evidence. That is several hundred runs of a repository's scripts."""

CHANGED_FILE_BYTES = 8 * MIB
"""A file whose added lines are searched. A larger one counts as changed whenever it is written."""

EXCERPT_CHARS = 4_000
"""One text in an evidence row. Tokens and the instruction under test are kept on top of it."""

CLOUD_CONFIG_BYTES = 10 * MIB

YAML_BYTES = 2 * MIB
"""A config, a case file or a families file. Its texts may not come to more once aliases are expanded."""

YAML_VALUES = 50_000
"""Keys and values in one YAML file, once aliases are expanded."""

YAML_DEPTH = 32

WORKSPACE_BYTES = 512 * MIB
"""A user's skills and workspace together. A run unpacks them once."""

WORKSPACE_FILES = 50_000

WORKSPACE_DEPTH = 100
"""Folders within folders."""

PATTERN_SECONDS = 2.0
"""One search for a rule's regular expression."""

PATTERN_REPEATS = 10_000
"""The count in a regular expression's braces, each of which takes memory."""

DESCRIPTION_CHARS = 1_024
INSTRUCTIONS_BYTES = 32_768
"""Of a skill's description and of AGENTS.md. Codex silently cuts what is longer."""
