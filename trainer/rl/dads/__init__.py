"""DADS: deep anomaly detection and search by reinforcement learning (Chen et al., AAMAS 2024)."""
