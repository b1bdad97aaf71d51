"""Limits on input and on captured output. Each is far above real use."""

MIB = 1024 * 1024

LINE_BYTES = 64 * MIB
"""One line of a design or evidence file, after decompression."""

BLANK_LINES_IN_A_ROW = 10_000

TRIALS = 2_000_000
"""Rows in one design."""

PROBLEMS = 20
"""Faults listed before a reader gives up on a file."""

CAPTURE_BYTES = 64 * MIB
"""One of the agent's logs in one trial. Past it the trial is ended."""

EXCERPT_CHARS = 4_000
"""One text in an evidence row. Tokens and the instruction under test are kept on top of it."""

CLOUD_CONFIG_BYTES = 10 * MIB

YAML_BYTES = 2 * MIB
"""A config, a case file or a families file. Its texts may not come to more once aliases are expanded."""

YAML_VALUES = 50_000
"""Keys and values in one YAML file, once aliases are expanded."""

YAML_DEPTH = 32

WORKSPACE_BYTES = 16 * MIB
"""A user's skills and workspace together. Every row of the design holds a copy."""

WORKSPACE_FILES = 5_000

CHECK_DESIGN_BYTES = 1024 * MIB
"""Those copies together."""
