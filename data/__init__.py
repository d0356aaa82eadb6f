"""Tables in, problems out."""
