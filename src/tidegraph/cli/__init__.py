"""The `tidegraph` command."""
