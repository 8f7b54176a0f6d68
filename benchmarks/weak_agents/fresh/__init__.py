"""Agents that were written without sight of the gate's search. Do not add to them."""
