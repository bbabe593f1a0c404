"""The sections on perception."""
