"""`cib analyze` and `cib compare`."""
