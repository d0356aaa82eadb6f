"""Small widgets that both tabs use."""
