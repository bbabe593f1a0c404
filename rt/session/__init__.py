"""Plain Python around the servo: it sequences the trials, records and publishes."""
