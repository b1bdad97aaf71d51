"""`cib eval`: runs each output case with a skill and without it, grades both, and says what the skill gained."""
