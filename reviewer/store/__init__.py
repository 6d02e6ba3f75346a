"""All SQL, and the session files."""
