"""What a user has an agent do: review, answer, write documents, and read a plan."""
