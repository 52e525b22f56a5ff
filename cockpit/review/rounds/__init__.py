"""Rules of rounds: triaging findings, recording, and which rounds are whose."""
