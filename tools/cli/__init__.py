"""The `reachloop` command."""
