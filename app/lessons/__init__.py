"""Lessons: a side panel that sets up a tab, asks questions and checks goals."""
