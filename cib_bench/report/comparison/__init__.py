"""`cib compare`: two runs on the same cases, as paired differences and the cases that flipped."""
