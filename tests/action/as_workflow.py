"""Prints action.yml as a reusable workflow, the only form in which actionlint checks steps and expressions."""

import yaml

from tests.action.job import ACTION, STEPS

if __name__ == "__main__":
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: spec["value"] for name, spec in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": STEPS}
    print(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}, sort_keys=False))
