"""Getting a request in, by key: checks and logs, labels and reviewers, merging, stacks and snoozes."""
