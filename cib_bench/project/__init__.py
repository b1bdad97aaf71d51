"""From a user's folder to what a trial holds: which files, their secrets, and where skills are installed."""
