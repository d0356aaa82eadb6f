"""Opening a table, checking how it was read and choosing what to predict."""
