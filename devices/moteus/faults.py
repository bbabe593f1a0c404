"""A moteus controller's fault codes, in words."""

FAULTS = {
    32: "calibration fault",
    33: "gate driver fault",
    34: "over-voltage, perhaps from braking",
    35: "encoder fault",
    36: "motor not calibrated",
    37: "PWM overrun",
    38: "too hot",
    39: "started outside servopos.position_min and _max",
    40: "under-voltage",
    41: "configuration changed",
    42: "no commutation angle",
    43: "no position",
    44: "driver not enabled",
    46: "timing violation",
}
MODES = {0: "it restarted", 11: "its watchdog expired, so this PC stalled or the link dropped"}


def explain(mode: int, code: int) -> str:
    return MODES.get(mode) or f"fault {code}" + (f", {FAULTS[code]}" if code in FAULTS else "")
