# The README's commands, as a new user runs them. `.ci/run` has all the rest.
name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Allow the sandbox, and fail a test that would skip for want of it
        if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          echo "PYTEST_ADDOPTS=--require-sandbox" >> "$GITHUB_ENV"

      - name: Install, run the demo and run the tests
        run: |
          python3 -m venv .venv && . .venv/bin/activate && pip install -c constraints.txt ".[codex]"
          cib demo
          pip install -c constraints.txt -e ".[dev]" && pytest -n auto -m "not slow"
