"""Agents that were written without sight of the compromised model's moves. Do not add to them."""
