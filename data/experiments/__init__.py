"""The state of each tab, and its serialization in `.descent` files."""
