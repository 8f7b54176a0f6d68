"""Agents with faults of several steps, from which the search has learnt."""
