"""A study's plan: which families, wordings and placements are crossed."""
