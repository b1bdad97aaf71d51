"""`cib.yaml` and families files, as typed records."""
