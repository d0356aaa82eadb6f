"""Exporters for tables, code, reports and images."""
