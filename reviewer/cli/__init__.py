"""The commands: parse, call the service, print."""
