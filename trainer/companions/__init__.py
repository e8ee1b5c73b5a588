"""Models that score beside an agent, and are strong where a learned policy is weak."""
