"""Backups, and removing records."""
