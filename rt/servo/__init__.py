"""The compiled control loop."""
