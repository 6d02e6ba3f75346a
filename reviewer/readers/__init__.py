"""Readers turn logs into attempts. They only ever read."""
