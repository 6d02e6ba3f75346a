"""The one service behind both the app and the commands."""
