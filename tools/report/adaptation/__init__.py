"""The sections on adaptation."""
