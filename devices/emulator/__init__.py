"""A robot, a fingertip tracker and a person, behind the same bytes as the hardware."""
