"""Getting a rig and its PC ready: calibration, and the doctor's tests."""
