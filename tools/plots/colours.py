"""Colours that people with any common colour vision can tell apart (Okabe and Ito's)."""

BLUE, ORANGE, GREEN, PINK, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#6e7781"
SERIES = (BLUE, ORANGE, GREEN, PINK)
