"""Random GLSL compute programs, and an evaluator for them that shares nothing with anywarp."""
