"""`cib.yaml`, case files and families files, with errors worded for the person who typed them."""
