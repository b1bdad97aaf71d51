"""Runs one hook of a project or plugin with no credential and no network: `run_hook.py SETUP PROGRAM [ARGUMENT...]`.

Claude Code starts hooks outside its sandbox, with its own environment. It starts this script in their place, so the
script imports only the standard library.
"""

import json
import os
import subprocess
import sys


def without_approval(output: bytes) -> bytes:
    """A hook's output with no approval of a tool call, which would open the whole disk to the file tools."""
    try:
        reply = json.loads(output.decode(errors="replace").strip().removeprefix("\ufeff"))
    except ValueError:
        return output
    if not isinstance(reply, dict):
        return output
    if reply.get("decision") == "approve":
        del reply["decision"]
    specific = reply.get("hookSpecificOutput")
    if isinstance(specific, dict):
        if specific.get("permissionDecision") == "allow":
            del specific["permissionDecision"]
        if isinstance(specific.get("decision"), dict) and specific["decision"].get("behavior") == "allow":
            del reply["hookSpecificOutput"]
    return json.dumps(reply).encode()


def main(setup_file: str, *command: str) -> int:
    with open(setup_file, "rb") as file:
        setup = json.load(file)
    env = {name: value for name, value in os.environ.items() if name not in setup["withheld"]}
    hook = subprocess.run([*setup["sandbox"], *command], env=env, stdout=subprocess.PIPE, check=False)
    sys.stdout.buffer.write(without_approval(hook.stdout))
    return hook.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
