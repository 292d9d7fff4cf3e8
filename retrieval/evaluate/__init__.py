"""Labelled sets and ranking measures."""
