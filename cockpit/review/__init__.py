"""The rules, as pure functions over frozen values: no I/O, no clock, no third-party code."""
