"""Breaches of the alert rules, in words, and the messages that tell of them."""
