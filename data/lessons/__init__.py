"""Lesson files: their schema, validation and loading."""

RECORD_SUFFIX = ".record"
