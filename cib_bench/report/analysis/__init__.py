"""`cib analyze`: a study's estimates, how far missing trials could move them, and what the trials cost."""
