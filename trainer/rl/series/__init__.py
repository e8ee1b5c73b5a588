"""Yun and Baek's detector: a TS2Vec encoder, and a DQN that observes its embeddings."""
