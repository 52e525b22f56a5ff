"""Reading a request's code, and checking it out."""
