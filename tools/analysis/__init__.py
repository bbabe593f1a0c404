"""From recordings and tables to fits and tests, and from a protocol to simulated cohorts."""
