"""A kind of app and a kind of rule for redteam-gate."""
