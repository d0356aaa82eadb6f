"""Typed formulas: parsed into trees, differentiated and evaluated, and never run as code."""
