"""The Codex CLI, driven directly through `codex exec`."""
