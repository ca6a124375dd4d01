"""`agentmart prices sync`."""
