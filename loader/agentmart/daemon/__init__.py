"""`agentmart watch`: the loader as a service."""
