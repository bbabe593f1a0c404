"""The display on a virtual X server of 1920 by 1080, beside a whole real-time session."""

import time
from contextlib import closing

import numpy as np
from desktop import Desktop
from running import Running

HARMS = 5


def cursor_age(options):
    """`curl` in real time, full screen on Xvfb at 1920 by 1080: {seconds} s undisturbed, and then
    the display is killed five times and frozen five times in mid-reach. Age counts from the servo's
    tick, whose reading is about a period older. **A compositor, the wait for a refresh and the
    monitor's own lag come on top.** The pseudo-terminal loses a tick now and then by itself, so the
    in-process link is the one that shows that the display costs none.
    """
    for link in ("terminals", "in-process"):
        for what, *figures in _with_link(options, link):
            yield f"{what}, link `{link}`", *figures


def _with_link(options, link):
    rig = options.out / "rig.toml"
    rig.write_text(f"[screen]\nfull_screen = true\n[emulator]\nlink = '{link}'")
    with (
        closing(Desktop(options.out, (1920, 1080))) as desktop,
        closing(Running(options.out, ["curl", "--rig", rig], env=desktop.env)) as running,
    ):
        running.subscriber.unsubscribe("")
        for topic in ("health", "event"):
            running.subscriber.subscribe(topic)
        running.until("health", lambda health: health["t_s"] > options.seconds)
        calm_ns, harms = time.monotonic_ns(), []
        for harm in HARMS * ["kill", "suspend"]:
            running.until_shown("reach")
            display = running.child("display")
            time.sleep(0.4)
            harmed_ns = time.monotonic_ns()
            getattr(display, harm)()
            harms.append((harmed_ns, running.until_event("resume")["t_ns"]))
        running.process.terminate()
        result = running.finish(130)
    frames, ticks = result.table("frames"), result.samples()
    ages_ms = np.concatenate(frames.age_us[frames.t_ns < calm_ns].tolist()) / 1000
    median_ms, p99_ms = np.percentile(ages_ms, [50, 99])
    measured = f"{median_ms:.2f} / {p99_ms:.2f} ms, of {len(ages_ms)} frames"
    yield "the cursor's age at the buffer swap (median / p99)", measured, "≤ 2 ms", median_ms <= 2

    def missed(spans_ns):
        within = ticks[np.any([ticks.t_ns.between(*span) for span in spans_ns], axis=0)]
        return within.missed.sum(), len(within)

    most = 0.001 if link == "terminals" else 0
    for what, spans_ns in (
        ("with the display running", [(0, calm_ns)]),
        ("from killing or freezing it until the session goes on", harms),
    ):
        count, total = missed(spans_ns)
        allowed = (most if spans_ns is harms else 0.001) * total
        target = "≤ 0.1%" if allowed else "none"
        yield f"missed ticks {what}", f"{count} of {total}", target, count <= allowed
