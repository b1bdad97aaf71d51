migrate:
	python3 schema/generate.py

test:
	python3 -m unittest discover -s tests

.PHONY: migrate test
