"""The search for faults of several steps, in which one call opens the way for a later one."""
