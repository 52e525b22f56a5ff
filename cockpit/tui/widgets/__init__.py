"""Lists, bars and cards that several screens draw with."""
