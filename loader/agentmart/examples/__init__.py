"""The documented sample, its check, and the demo."""
