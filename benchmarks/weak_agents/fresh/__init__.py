"""More agents that were written without sight of the search's moves. Do not add to them."""
