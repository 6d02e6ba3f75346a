"""Documents for people who are not in the app."""
