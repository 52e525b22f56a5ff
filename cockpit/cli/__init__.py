"""The command line, by subject. `parser` lists every command and its module."""
