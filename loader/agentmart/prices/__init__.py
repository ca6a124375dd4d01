"""List prices from the catalogue, and taking up changes to any price."""
