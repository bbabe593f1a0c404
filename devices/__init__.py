"""The hardware's wire protocols and mechanics, and the emulator that stands in for it."""
