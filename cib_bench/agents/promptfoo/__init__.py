"""The Codex CLI, driven by Promptfoo through its Codex SDK provider."""
