"""`agentmart kafka`: a topic into the inbox, so that the loader stays the one way in."""
