"""Where requests come from, behind one small protocol."""
