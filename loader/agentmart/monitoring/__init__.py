"""What a home holds, and what needs a person."""
