"""Rules for reading code: what is compared, and where an anchor has gone."""
