"""Release gates: named clauses, checked against a pin."""
