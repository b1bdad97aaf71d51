"""`cib.yaml`, and the gate that turns a run into a verdict."""
