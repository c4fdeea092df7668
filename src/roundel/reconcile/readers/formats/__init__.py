"""A reader for each kind of file that banks and ledgers write."""
