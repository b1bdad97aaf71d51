"""Typed records, their JSON Schemas, canonical JSON, the one reader, limits and errors."""
