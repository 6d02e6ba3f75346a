"""Whether a candidate should replace the incumbent, on work that needs a judge and not a test."""
