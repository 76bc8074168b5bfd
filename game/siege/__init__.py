"""`siege`: defend a keep for one night."""
