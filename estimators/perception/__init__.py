"""How two senses are combined. Cue 1 may be biased; cue 2 sets the axis, and varies in noise."""
