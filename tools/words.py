"""How the console and the dashboard both put things."""

BAND_SDS = 1.96  # for 95%
STATES = {
    "hold": "holding at the start",
    "reach": "reaching",
    "return": "returning",
    "notice": "reading a notice",
    "finger_home": "fingertip going home",
    "point_to_target": "pointing to the target",
    "relax": "being moved",
    "point_to_hand": "pointing to the hand",
    "instructions": "reading the instructions",
    "break": "having a break",
    "paused": "PAUSED",
    "done": "done",
}
