"""Rules for what is posted on a forge: reviews, threads and receipts."""
