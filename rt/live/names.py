"""The names in `belief` messages, for those who read them without computing them."""

MODELS = ("bayesian", "mle")  # the first is the one in the trial table
BELIEFS = ("r_v", "r_p", "r_y")  # in the order of a learner's belief
PREDICTED = ("visual_bias", "proprio_bias", "reach_error")  # by the belief that each tells most of
PERCEPTION = "perception"  # the one model of the perception tasks' beliefs
PERCEIVED = {"jnd": "_m", "p_common": "", "shift": "_m"}  # each with its unit
