"""The user's reference data: CSV files as people save them, checked and put in one spelling."""

from agentmart.seeds.reader import Seed, SeedError, read
from agentmart.seeds.shapes import SHAPES

__all__ = ["SHAPES", "Seed", "SeedError", "read"]
