"""`agentmart report`: one self-contained page, drawn from the published marts."""
