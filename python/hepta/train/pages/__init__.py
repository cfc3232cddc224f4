"""Trains the two networks of the pages task: the line finder and the line reader."""
