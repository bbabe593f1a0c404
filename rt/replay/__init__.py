"""Playing reaches through the emulator again, and verifying a recording."""
