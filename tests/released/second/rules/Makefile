migrate:
	@echo migrated
