"""Answers from the knowledge graphs of many documents."""
