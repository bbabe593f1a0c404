"""Sessions as MCAP files."""
