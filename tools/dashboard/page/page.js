// Puts the server's news into the page. Whatever a user typed goes in by textContent alone.
"use strict";

const STALE_S = 2, WINDOW_S = 8, RETRY_MS = 1000, MAX_PATHS = 400, MISSED_SHARE = 0.001;
const CLOCK_DRIFT = 1e-4, MARGIN_MM = 15, STRONG_NATS = 3;
const PROMPT_PAINT_S = 0.04, REST_TIMES = 2, MAX_REST_S = 1, BEHIND_S = 0.5, MAX_CATCH_UP_S = 10;

const element = (id) => document.getElementById(id);
const model = (name) => models[name] ??= Bokeh.documents[0].get_model_by_name(name);
const column = (rows, key) => rows.map((row) => row[key] ?? NaN);
const range = (values) => values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [values[0], values[0]]);
const sample = ([t_s, trial, is_reach, x, y, speed, force]) => ({ t_s, trial, is_reach, x, y, speed, force });
const now_s = () => performance.now() / 1000;
const nextFrame = () => new Promise((goOn) => {  // a hidden page has none to wait for
  document.onvisibilitychange = goOn;
  document.hidden ? goOn() : requestAnimationFrame(goOn);
});

const models = {};
const shown = { mode: null, points: [], future: [], trace: [], rig: null, shortfalls: [] };
const clock = { sampled_s: null, least_lag_s: Infinity, heard_s: 0, queued_s: 0, is_connected: false };
const rest = { since_s: 0, wanted_s: 0 };
const due = new Set();  // the parts of a live page that have news to draw

function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

function fill(name, rows) {
  const source = model(name);
  source.data = Object.fromEntries(Object.keys(source.data).map((key) => [key, column(rows, key)]));
}

function connect() {
  const address = new URL("news" + location.search, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = new WebSocket(address);
  socket.onopen = () => Object.assign(clock, { is_connected: true, least_lag_s: Infinity });
  socket.onmessage = (event) => take(JSON.parse(event.data));
  socket.onclose = () => {
    clock.is_connected = false;
    setTimeout(connect, RETRY_MS);
  };
}

function take(news) {
  noteAge(news);
  if (news.restart && (news.about || !shown.rig)) restart(news);
  if (news.rig) shown.rig = news.rig;
  if (news.points && (news.about || !news.restart)) {
    shown.points = shown.points.concat(news.points);
    shown.future = news.future;
    due.add("learning").add("rig");
  }
  if (shown.mode === "recording") {
    if (news.restart) step(shown.points.length - 1);
    return;
  }
  if (news.rig) due.add("rig");
  if (news.trace.length || news.about) {
    const trace = shown.trace.concat(news.trace.map(sample)), last_s = trace.at(-1)?.t_s ?? 0;
    shown.trace = trace.filter((each) => each.t_s > last_s - WINDOW_S);
    due.add("hand");
  }
  if (news.about) rest.since_s = -Infinity;
  drawDue();
}

// A slow browser that drew all its news would fall ever further behind. So it rests after a slow
// paint, takes in what has come meanwhile, and draws only the result.
async function drawDue() {
  const began_s = now_s();
  const rest_s = Math.min(rest.wanted_s, clock.queued_s > BEHIND_S ? MAX_CATCH_UP_S : MAX_REST_S);
  if (shown.mode !== "live" || !due.size || began_s < rest.since_s + rest_s) return;
  if (due.delete("learning")) drawLearning(shown.points);
  if (due.delete("rig") && shown.rig) drawRig(shown.rig, shown.points);
  if (due.delete("hand")) drawHand(shown.trace, shown.trace.at(-1)?.t_s ?? 0, -WINDOW_S, 0);
  rest.since_s = Infinity;
  await nextFrame();  // in which Bokeh paints
  await nextFrame();
  Object.assign(rest, { since_s: now_s(), wanted_s: REST_TIMES * (now_s() - began_s - PROMPT_PAINT_S) });
}

function restart({ restart: mode, about, shortfalls = [], points }) {
  Object.assign(shown, { mode, shortfalls, points: [], trace: [] });
  [model("speed").end, model("force").end] = [0.5, 5];
  element("stepper").hidden = mode !== "recording";
  element("place").max = points.length - 1;
  if (!about) return;
  write("protocol", about.protocol);
  write("participant", `participant ${about.participant}`);
  write("started", about.started);
  write("source", about.source ?? "");
  element("source").hidden = !about.source;
  showMeasures(about.measures);
  shown.part = about.part;
  model("size_bar").title = about.size_label;
  for (const each of Bokeh.documents[0].all_models) {
    if (each.tags?.includes("size")) each.axis_label = about.size_label;
  }
}

function showMeasures(names) {
  for (const figure of document.querySelectorAll("[data-measure]")) figure.hidden = !names.includes(figure.dataset.measure);
}

// The two clocks differ by the least lag yet seen. Any more is time that the news spent on the way.
function noteAge({ sent_s, age_s }) {
  const lag_s = now_s() - sent_s;
  clock.least_lag_s = Math.min(clock.least_lag_s + CLOCK_DRIFT * (now_s() - clock.heard_s), lag_s);
  clock.heard_s = now_s();
  clock.queued_s = lag_s - clock.least_lag_s;
  if (age_s != null) clock.sampled_s = now_s() - clock.queued_s - age_s;
}

function drawAge() {
  const age_s = now_s() - (clock.sampled_s ?? -Infinity);
  const cause = clock.is_connected ? "" : `, no connection to the dashboard${location.search && " (a restart changes its address)"}`;
  const [state, words] =
    shown.mode === "recording" ? ["recording", "Recording"]
    : !shown.rig ? ["waiting", clock.is_connected ? "Waiting for a session" : "No connection"]
    : age_s <= STALE_S ? ["live", "Live"]
    : ["stale", `STALE: no data${isFinite(age_s) ? ` for ${duration(age_s)}` : ""}${cause}`];
  document.body.className = state + (shown.rig?.has_ended_well ? " ended" : "");
  write("age", words);
  const title = `${state === "stale" ? "STALE · " : ""}reachloop`;
  if (document.title !== title) document.title = title;
}

function duration(seconds) {
  return seconds < 90 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

function drawRig(rig, points) {
  const limited = points.filter((point) => point.limited).length, late = rig.late_us;
  const again = rig.attempt > 1 ? `, attempt ${rig.attempt}` : "";
  const planned = Math.max(shown.points.findLast((point) => point.trial > 0)?.trial ?? 0, rig.trial - 1 || 0) + shown.future.length;
  const number = rig.trial < 0 ? `Practice ${-rig.trial}` : `${rig.trial} of ${Math.max(planned, rig.trial)}`;
  const brief = (value) => value < 10 ? value.toFixed(1) : value.toFixed(0);
  write("state", rig.state[0].toUpperCase() + rig.state.slice(1));
  write("trial", rig.trial == null ? "–" : number + again);
  write("block", rig.block ? `· ${rig.block}` : "");
  write("left", rig.left_s == null ? "–" : `About ${duration(rig.left_s)}`);
  write("late", late ? [late.p50, late.p99, late.p999].map(brief).join(" / ") : "–");
  write("rate", shown.part > 1 ? "ticks since resuming" : `ticks at ${rig.rate_hz} Hz`);
  write("missed", rig.ticks ? `${rig.missed} (${(100 * rig.missed / rig.ticks).toFixed(3)}%)` : "–");
  write("limited", limited ? `${limited} of ${points.length}` : "None");
  element("progress").value = Math.max(rig.trial ?? 0, 0) / (planned || 1);
  element("state-tile").classList.toggle("troubled", rig.is_troubled);
  element("missed-tile").classList.toggle("troubled", rig.missed > MISSED_SHARE * rig.ticks);
  element("limited-tile").classList.toggle("troubled", limited > 0);
  fill("marks", rig.marks.map(([x, y]) => ({ x, y })));
  frame(points.length ? points : [{ marks: rig.marks, path_x: [], path_y: [] }], rig.marks);
  drawLog([...rig.log, ...shown.shortfalls.map((text) => ({ level: "fault", text }))]);
}

function drawLog(lines) {
  if (JSON.stringify(lines) === element("log").dataset.shown) return;
  element("log").dataset.shown = JSON.stringify(lines);
  element("log").replaceChildren(...lines.reverse().map(({ trial, level, text }) => {
    const line = Object.assign(document.createElement("li"), { className: level, textContent: text });
    line.dataset.label = (trial > 0 ? `trial ${trial} · ` : "") + level;
    return line;
  }));
}

function frame(points, marks) {
  const [x, y] = ["path_x", "path_y"].map((path, axis) => range([
    ...marks.map((mark) => mark[axis]),
    ...points.slice(-MAX_PATHS).flatMap((point) => [...point.marks.map((mark) => mark[axis]), ...point[path]]),
  ]));
  const corners = { x: [x[0] - MARGIN_MM, x[1] + MARGIN_MM], y: [y[0] - MARGIN_MM, y[1] + MARGIN_MM] };
  if (marks.length && JSON.stringify(corners) !== JSON.stringify(model("frame").data)) model("frame").data = corners;
}

// `points` are the attempts so far. In a recording, the later ones only lend their schedule.
function drawLearning(points) {
  const real = (all) => all.filter((point) => point.trial > 0), done = real(shown.points);
  const last = done.at(-1)?.trial ?? 0;
  const schedule = [...done, ...shown.future.map((size, n) => ({ trial: last + 1 + n, size }))];
  const [low, high] = range([0, ...column(schedule, "size")]), top = high > low ? high : 1;
  model("trials").setv({ start: (schedule[0]?.trial ?? 1) - 0.5, end: (schedule.at(-1)?.trial ?? 1) + 0.5 });
  model("sizes").setv({ start: 1.08 * low, end: top + 0.08 * (top - low) });
  model("colours").setv({ low, high: top });
  fill("schedule", schedule);
  fill("learning", real(points));
  fill("paths", points.slice(-MAX_PATHS));
  const evidence = real(points).at(-1)?.evidence;
  const [least, most] = range([-STRONG_NATS, STRONG_NATS, ...column(real(points), "evidence")]);
  model("evidence").setv({ start: 1.1 * least, end: 1.1 * most });
  const lead = Math.abs(evidence) < STRONG_NATS ? "undecided" : `favours ${evidence > 0 ? "Bayesian" : "MLE"}`;
  write("verdict", "Bayesian against MLE" + (evidence == null ? "" : `: ${Math.round(10 * evidence) / 10}, ${lead}`));
}

function drawHand(trace, zero_s, from_s, to_s) {
  const end = trace.findLastIndex((each) => each.is_reach);
  const start = trace.findLastIndex((each, n) => n < end && !each.is_reach) + 1;
  fill("current", trace.slice(start, end + 1));
  fill("hand", shown.mode === "live" ? trace.slice(-1) : []);
  fill("traces", trace.map((each) => ({ ...each, t_s: each.t_s - zero_s })));
  for (const name of ["speed", "force"]) {  // they only grow, so that reaches can be compared
    model(name).end = Math.max(model(name).end, 1.1 * range([0, ...column(trace, name)])[1]);
  }
  model("seconds").setv({ start: from_s, end: to_s });
}

async function step(wanted) {
  const place = Math.max(Math.min(wanted, shown.points.length - 1), 0), point = shown.points[place];
  element("place").value = place;
  const points = shown.points.slice(0, place + 1);
  const state = point ? { state: `outcome: ${point.outcome.replaceAll("_", " ")}`, is_troubled: point.outcome !== "ok" } : { state: "no finished trial" };
  drawLearning(points);
  drawRig({ ...shown.rig, ...point, ...state, left_s: null }, shown.points);
  const { trace } = await (await fetch(`attempts/${place}${location.search}`)).json();
  const samples = trace.map(sample), zero_s = samples[0]?.t_s ?? 0;
  if (Number(element("place").value) === place) drawHand(samples, zero_s, 0, (samples.at(-1)?.t_s ?? 1) - zero_s);
}

Bokeh.set_log_level("error");  // it warns of every plot that is still empty

function start() {
  if (!Bokeh.documents[0]?.is_idle) return setTimeout(start, 20);
  const stepBy = (count) => shown.mode === "recording" && step(Number(element("place").value) + count);
  element("place").oninput = () => stepBy(0);
  element("back").onclick = () => stepBy(-1);
  element("forward").onclick = () => stepBy(1);
  document.onkeydown = ({ key, target }) => {
    if (target !== element("place") && (key === "ArrowLeft" || key === "ArrowRight")) stepBy(key === "ArrowLeft" ? -1 : 1);
  };
  showMeasures(["reach_error", "visual_bias", "proprio_bias", "r_y", "r_v", "r_p"]);
  setInterval(drawAge, 100);
  setInterval(drawDue, 100);  // for the last news, if they came during a rest
  connect();
}

start();
