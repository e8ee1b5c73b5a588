"""What a trained detector is. The trainer and the API score through this one code."""
