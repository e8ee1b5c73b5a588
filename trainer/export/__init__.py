"""Trained parts as one ONNX graph."""
