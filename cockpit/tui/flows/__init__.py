"""What a key does, from its first question to its last toast. The rules are not here."""
