"""Runs the parts of the GPU kit. parts.py lists them."""
