"""The page on which a session is watched. It only ever reads."""
