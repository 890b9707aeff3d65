"""The `selfrep` command: one small module a command."""
