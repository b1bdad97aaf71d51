"""Help for the author of a skill: advice, the private page, drafts and rewrites."""
