"""`ecliptic doctor`: checking that a machine draws rightly, and reporting what it has."""
