"""Review the failures of LLM evaluations. The modules are internal: use the commands."""
