"""Turns a model into graphs for ONNX Runtime or Paddle Inference."""
