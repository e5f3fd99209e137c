"""The commands. Each module has an `app`, and imports what is heavy only when a command runs."""
