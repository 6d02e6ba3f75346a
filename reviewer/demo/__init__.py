"""A constructed example to try the app on."""
