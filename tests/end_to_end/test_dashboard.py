"""The dashboard in a real browser. Nothing here asserts how long anything took."""

import asyncio
import json
import ssl
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

import msgpack
import numpy as np
import pytest
import zmq
from harness import HANG_S, LOW_RATE, Result, here, reaches, simulate, wait_for
from reachloop.config.protocol import Protocol
from reachloop.rt.session.operator import Request, Unattended
from reachloop.rt.stream.keys import load_keys, make_keys
from reachloop.rt.stream.sockets import Publisher
from running import Running
from tornado.websocket import websocket_connect
from viewer import FAIR_SHARE, Viewer, dashboard
from zmq.utils.monitor import recv_monitor_message

MARKUP = "<img src=x onerror=alert(1)> $$x$$ &amp;"
REACHES = """steps = [{ kind = "reach", target_m = [0, 0.06], hold_s = 0.1, timeout_s = 60 }]
blocks = [{ name = "<b>", trials = 999, field = { kind = "outward", gain_n_s_m = 30 } }]"""
# How often a backlog of 50 trials, each with a sample further to the right, is drawn on the way.
BACKLOG = """() => {
  const draws = { hand: 0, learning: 0, marks: 0 };
  for (const name in draws) model(name).properties.data.change.connect(() => draws[name]++);
  for (let x = 1; x <= 50; x++) {
    const points = [{ trial: x, size: 0, marks: [], path_x: [], path_y: [] }];
    take({ sent_s: now_s(), points, future: [], trace: [[1e6 + x, 1, 0, x, 0, 0, 0]] });
  }
  return Math.max(...Object.values(draws));
}"""
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def assert_plots_the_recorded_beliefs(viewer, result):
    session = result.recording.session
    beliefs = [b for b in session["beliefs"] + result.recording.topic("belief") if b["trial"] > 0]
    wait_for(lambda: 2 * len(viewer.plotted("learning")["trial"]) == len(beliefs))
    plotted = viewer.plotted("learning")
    for model in ("bayesian", "mle"):
        own = [belief for belief in beliefs if belief["model"] == model]
        for name in ("r_v", "r_p", "r_y"):
            assert plotted[f"{model}_{name}"] == [1000 * belief[f"{name}_m"] for belief in own]
            highs_m = [belief[f"{name}_m"] + 1.96 * belief[f"{name}_sd_m"] for belief in own]
            assert plotted[f"{model}_{name}_high"] == pytest.approx(
                [1000 * high for high in highs_m]
            )


def until_live(viewer, running):
    """It says why, if the session has ended or the page never gets there."""
    deadline = time.monotonic() + HANG_S
    while (words := viewer.text("#age")) != "Live":
        assert running.process.poll() is None, running.process.communicate()
        assert time.monotonic() < deadline, words
        time.sleep(0.05)


def test_a_late_viewer_sees_it_all_through_a_reload_a_crash_and_the_next_session(
    tmp_path, browser, patient_rig
):
    (tmp_path / "p.toml").write_text(REACHES)
    first = [tmp_path / "p.toml", "--rig", patient_rig, *LOW_RATE, "--participant", MARKUP]
    with closing(Running(tmp_path, first)) as running:
        running.until("belief", lambda belief: belief["trial"] == 2)
        with dashboard(running.endpoint, wrapper=FAIR_SHARE) as server:
            viewer = Viewer(browser, server.url, size=(400, 300))  # little to paint
            for is_reloading in (False, True):
                if is_reloading:
                    viewer.page.reload()
                until_live(viewer, running)
                assert viewer.plotted("learning")["trial"][:2] == [1, 2]
                path_mm = 1000 * np.array(running.heard["trial"][-1]["path_y_m"])
                assert viewer.plotted("paths")["path_y"][1] == pytest.approx(path_mm, abs=0.1)
                assert viewer.text("#participant") == f"participant {MARKUP}"
                assert viewer.text("#source") == "Simulated data"
            wait_for(
                lambda: (
                    until_live(viewer, running)
                    or max(viewer.plotted("traces")["force"], default=0) > 5
                )
            )
            running.process.kill()
            viewer.until("body.stale #age", "STALE")

            (killed,) = tmp_path.glob("*.mcap")
            with closing(Running(tmp_path, ["--resume", killed, "--trials", 999])) as resumed:
                until_live(viewer, resumed)
                resumed.until("belief")
                resumed.process.terminate()
                stdout, _ = resumed.process.communicate()
            viewer.until("#log li", "Stopped by the operator")
            assert_plots_the_recorded_beliefs(viewer, Result(json.loads(stdout)))

            with closing(Running(tmp_path, ["--rig", patient_rig, "--participant", "next"])):
                viewer.until("#participant", "next")
                assert len(viewer.plotted("schedule")["trial"]) == 7
                assert "Stopped" not in viewer.text("#log")  # on a busy PC it has pauses of its own
            assert not viewer.errors and viewer.page.locator("img, b").count() == 0
    viewer.until("body.stale #age", "no connection")
    assert viewer.page.evaluate(BACKLOG) <= 1
    wait_for(lambda: viewer.plotted("hand")["x"] == [50])
    assert {urlsplit(url).netloc for url in viewer.requests} == {urlsplit(server.url).netloc}


def test_the_beliefs_of_the_perception_tasks_are_plotted(tmp_path, browser):
    pair = {"kind": "localise", "cues": ["both"], "discrepancies_m": [0.02]}
    steps = (
        {"kind": "discriminate", "cues": "cloud"},
        pair | {"unity": True},
        pair | {"phase": "exposure"},
    )
    protocol = Protocol(name="test", blocks=[{"name": "b", "step": step} for step in steps])
    result = simulate(tmp_path, protocol, learner="causal-inference")
    with dashboard(result.path, wrapper=FAIR_SHARE) as server:
        viewer = Viewer(browser, server.url, size=(360, 740))
        viewer.until("body.recording #trial", "6 of 6")
        plotted, beliefs = viewer.plotted("learning"), result.table("belief")
        for name, column, size in (
            ("jnd", "jnd_m", 1e3),
            ("p_common", "p_common", 1),
            ("shift", "shift_m", 1e3),
        ):
            assert beliefs[column].count() == 2
            assert np.array(plotted[name], float) == pytest.approx(
                size * beliefs[column].to_numpy(), nan_ok=True
            )
        assert "Common cause" in (text := viewer.page.inner_text("main")) and "Bayesian" not in text


def test_a_recording_is_stepped_through_on_a_phone(tmp_path, browser):
    notes = [Request("note", MARKUP)]

    class Noting(Unattended):
        def requests(self):
            return [notes.pop()] if notes else []

    protocol = reaches({"trials": 1, "practice": True}, {"trials": 4, "rotation_deg": 30})
    result = simulate(tmp_path, protocol, operator=Noting())
    with dashboard(result.path, wrapper=FAIR_SHARE) as server:
        viewer = Viewer(browser, server.url, size=(360, 740))
        viewer.until("body.recording #trial", "4 of 4")
        assert_plots_the_recorded_beliefs(viewer, result)
        viewer.page.click("#back")
        viewer.page.keyboard.press("ArrowLeft")
        viewer.until("#trial", "2 of 4")
        own = result.samples().query("trial == 2")
        wait_for(
            lambda: (
                max(viewer.plotted("current")["x"], default=0)
                == pytest.approx(1000 * own.x_m.max(), abs=0.1)
            )
        )
        errors_m = result.table("trial").reach_error_m[1:3]
        assert viewer.plotted("learning")["reach_error"] == (1000 * errors_m).tolist()
        shown = viewer.page.locator("[data-measure]:visible").evaluate_all(
            "all => all.map(f => f.dataset.measure)"
        )
        assert [name for name in shown if name[:2] != "r_"] == [
            "reach_error",
            "hand_deg",
            "peak_speed_m_s",
        ]
        assert viewer.text("#log .note") == MARKUP and not viewer.errors
        assert viewer.page.evaluate("document.documentElement.scrollWidth") <= 360


def status(url, headers=()):
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
    scheme, host, path, query, _ = urlsplit(url)
    with closing(
        HTTPSConnection(host, context=trusting) if scheme == "https" else HTTPConnection(host)
    ) as connection:
        connection.request("GET", f"{path}?{query}", headers=dict(headers))
        return connection.getresponse().status


def test_beyond_loopback_everything_needs_the_token_and_tls_is_one_option(demo, tmp_path, browser):
    pem = tmp_path / "lab.pem"
    names = "-subj", "/CN=lab", "-keyout", pem, "-out", pem
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names],
        check=True,
        capture_output=True,
    )
    with dashboard(demo.path, "--host", "0.0.0.0", "--tls", pem, wrapper=FAIR_SHARE) as server:
        printed = urlsplit(server.url)
        base = f"{printed.scheme}://127.0.0.1:{printed.port}"
        assert printed.scheme == "https" and len(printed.query) > 30
        for query in ("", "?token=", "?token=wrong", "?token=%C3%A9", f"?{printed.query}x"):
            assert {status(f"{base}/{path}{query}") for path in ("", "page.js", "attempts/0")} == {
                403
            }
            assert status(f"{base}/news{query}", HANDSHAKE) == 403
        assert "with its token" in Viewer(browser, f"{base}/?token=wrong").text("body")
        viewer = Viewer(browser, f"{base}/?{printed.query}")
        viewer.until("#trial", "7 of 7")
        wait_for(lambda: viewer.plotted("current")["x"])
        assert not viewer.errors


def test_run_serves_it_beside_an_encrypted_session_and_other_sites_are_kept_out(
    tmp_path, patient_rig
):
    session_key, _ = make_keys(tmp_path)
    options = ["--rig", patient_rig, "--dashboard", "--port", 0, "--key", session_key]
    with closing(Running(tmp_path, options)) as running:
        url = running.process.stderr.readline().removeprefix("Dashboard: ").strip()
        assert (status(url), status(f"{url}news", HANDSHAKE)) == (200, 101)
        assert status(url, {"Host": "elsewhere.example"}) == 403
        assert status(f"{url}news", HANDSHAKE | {"Origin": "http://elsewhere.example"}) == 403
        assert asyncio.run(first_about(url))["protocol"] == "demo"
        running.process.terminate()
        running.finish(130)


async def first_about(url):
    socket = await websocket_connect(f"{url}news".replace("http", "ws"))
    while not (about := json.loads(await socket.read_message()).get("about")):
        pass
    socket.close()
    return about


def test_only_the_viewers_key_opens_an_encrypted_stream(tmp_path):
    session_key, viewer_key = make_keys(tmp_path)
    right, (other_public, other_secret) = json.loads(viewer_key.read_text()), zmq.curve_keypair()
    guessed = right | {
        "viewer_public": other_public.decode(),
        "viewer_secret": other_secret.decode(),
    }
    assert right["server_secret"] is None and session_key.stat().st_mode & 0o077 == 0
    with (
        closing(Publisher("tcp://0.0.0.0:*", load_keys(session_key))) as publisher,
        zmq.Context() as context,
    ):
        listeners = []
        for keys in (None, guessed, right):
            stream = context.socket(zmq.SUB)
            stream.linger, failures = 0, zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_SUCCEEDED
            if keys:
                stream.curve_serverkey = keys["server_public"].encode()
                stream.curve_publickey = keys["viewer_public"].encode()
                stream.curve_secretkey = keys["viewer_secret"].encode()
            with stream.get_monitor_socket(failures) as monitor:
                stream.subscribe("")
                stream.connect(publisher.endpoint.replace("0.0.0.0", "127.0.0.1"))
                event = recv_monitor_message(monitor)["event"]
                stream.disable_monitor()
            assert (event == zmq.EVENT_HANDSHAKE_SUCCEEDED) == (keys is right)
            listeners.append(stream)
        wait_for(publisher.newly_subscribed)
        publisher.send("belief", {"r_y_m": 1})
        assert msgpack.unpackb(listeners[-1].recv_multipart()[1]) == {"r_y_m": 1}
        assert [stream.poll(100) for stream in listeners] == [0, 0, 0]
        for stream in listeners:
            stream.close()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --fast --stream tcp://0.0.0.0:*", "reachloop keys"),
        ("run --fast --key keys/viewer.key", "needs session.key"),
        ("run --fast --key junk", "not a key file"),
        ("keys", "exists already"),
        ("dashboard tcp://example.invalid:5556", "Add --key"),
        ("dashboard junk", "not a reachloop recording"),
        ("dashboard ipc://none --tls junk --port 0", "PEM file"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, message):
    (tmp_path / "junk").write_text("[1]")
    assert here("keys", cwd=tmp_path).returncode == 0
    done = here(*arguments.split(), cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
