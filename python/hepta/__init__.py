"""The parts of hepta that are written in Python."""
