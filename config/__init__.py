"""Settings: the user's (protocols, rigs, tables) and the compiler's."""
