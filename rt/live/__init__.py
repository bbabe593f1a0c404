"""From a session's messages to trial measures and beliefs."""
