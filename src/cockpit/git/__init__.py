"""The git gateway, work as trees, and differences between them."""
