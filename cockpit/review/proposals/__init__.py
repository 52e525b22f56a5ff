"""Rules for other reviewers' proposals: collecting, grouping and adopting them."""
