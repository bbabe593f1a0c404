"""The units that other people's tables may have, each as so many of ours."""

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
SECONDS = {"s": 1.0, "ms": 0.001}
