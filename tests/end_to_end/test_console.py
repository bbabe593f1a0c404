"""The operator's console, on a pseudo-terminal."""

import os
import termios
import threading
from contextlib import closing, suppress

from harness import LOW_RATE, wait_for
from running import Running

REACHES = '[[steps]]\nkind = "reach"\ntarget_m = [0, 0.15]\n[[blocks]]\nname = "[b]"\ntrials = 999'


def test_keys_act_at_once_are_recorded_and_leave_the_terminal_as_it_was(tmp_path, patient_rig):
    (tmp_path / "p.toml").write_text(REACHES)
    (ours, theirs), screen = os.openpty(), bytearray()
    before = termios.tcgetattr(theirs)

    def watch():
        with suppress(OSError):
            while True:
                screen.extend(os.read(ours, 4096))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    terminal = {"stdin": theirs, "stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    own_terminal = ["sh", "-c", f': <{os.ttyname(theirs)}; exec "$@"', "sh"]
    arguments = [tmp_path / "p.toml", "--rig", patient_rig, *LOW_RATE]
    with closing(Running(tmp_path, arguments, own_terminal, **terminal)) as running:
        running.until("belief")
        for keys in (" ", "n=sneezed, quite\r", "c", "q"):
            os.write(ours, keys.encode())
            running.until_event("operator")
            if keys == " ":
                wait_for(lambda: b"PAUSED: press c" in screen and b"Bayesian" in screen)
        events = running.finish(130).table("event").query("kind == 'operator'")
    assert events.action.tolist() == ["pause_now", "note", "resume", "stop"]
    assert events.text.tolist()[1] == "=sneezed, quite"
    assert b"block [b]" in screen and termios.tcgetattr(theirs) == before
    os.close(theirs)
    watcher.join()
    os.close(ours)
