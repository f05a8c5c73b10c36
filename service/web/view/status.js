// The words and figures: state, reason, alarm, pose and the four tiles.

import { DEGREES, find, make, signed, write } from "./page.js";

const STALE = {
  lost: ["No signal", "The service does not answer. The platform’s state is unknown."],
  stalled: ["Stalled", "The service’s tick has stalled. The platform’s state is unknown."],
  paused: ["Paused", "This view was out of sight, and is connecting again."],
  full: ["No room", "Too many views are open. Close one, and this one takes its place."],
};
const BUSY_GUARD = 0.2; // share of ticks
const LATE = 2; // ms
const TICK = 10; // ms

const poseFigures = ["x, mm", "y, mm", "z, mm", "Roll", "Pitch", "Yaw"].map((name) => {
  const figure = make("dd", "");
  find("#pose").append(make("div", "", make("dt", "", name), figure));
  return figure;
});

export function showStatus(status) {
  showBanner("live", status.state, status.state, status.reason);
  const intensity = Math.round(100 * status.intensity);
  write(find("#facts"), `${status.algorithm} · ${status.profile} · intensity ${intensity}%\n${status.platform} · ${status.driver}`);
  const notes = [status.alarm, status.perturbation && `Sensor errors are added to the input: ${status.perturbation}`];
  write(find("#alarm"), notes.filter(Boolean).join(" · "));
}

export function showStale(why, since) {
  const [title, text] = STALE[why];
  showBanner(why, "", title, `${text} Nothing new since ${since.toLocaleTimeString()}.`);
}

function showBanner(link, state, title, reason) {
  if (find("#state").textContent !== title) {
    Object.assign(document.body.dataset, { link, state });
    document.title = `${title.toUpperCase()} · Hexacue`;
  }
  write(find("#state"), title);
  const parts = reason.split("`"); // commands stand between backticks
  if (find("#reason").textContent === parts.join("")) return;
  find("#reason").replaceChildren(...parts.map((part, index) => (index % 2 ? make("code", "", part) : part)));
}

export function showPose(pose) {
  pose.forEach((value, axis) => write(poseFigures[axis], axis < 3 ? signed(1000 * value, 0) : `${signed(DEGREES * value, 1)}°`));
}

export function showTiles({ status, cue_error: cueError }, ticks) {
  const active = status.state === "active";
  showTile("#cue", active ? "" : "idle", active ? cueError.toFixed(2) : "–", active ? "" : "not cueing", [
    "In thresholds, last 15 s",
    "1.0 is just noticeable",
  ]);

  const { live, source, dropped } = status.input;
  const [age] = milliseconds(ticks, "input_age", 0.5);
  const drops = Object.entries(dropped).sort((one, other) => other[1] - one[1]);
  const total = drops.reduce((sum, [, count]) => sum + count, 0);
  showTile("#input", live ? "good" : "idle", live ? "Live" : "None", live ? `${age.toFixed(0)} ms old` : "", [
    source ? `From ${source}` : `${status.input.fresh.toLocaleString()} samples`,
    total ? `${total.toLocaleString()} dropped, most ${drops[0][0].replaceAll("_", " ")}` : "None dropped",
  ]);

  const share = ticks.filter((tick) => tick.guard_active).length / ticks.length;
  showTile("#guard", share > BUSY_GUARD ? "warn" : "", `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`, "of ticks", [
    "Corrected, last 15 s",
    `Faults ${status.faults}, fallbacks ${status.fallbacks}`,
  ]);

  const [work] = milliseconds(ticks, "tick_time", 0.5);
  const [late, latest] = milliseconds(ticks, "lateness", 0.99, 1);
  showTile("#timing", late > LATE || latest > TICK ? "warn" : "", work.toFixed(2), "ms a tick", [
    `p99 lateness ${late.toFixed(2)} ms`,
    `${status.missed_ticks.toLocaleString()} missed in all`,
  ]);
}

function showTile(id, tone, figure, unit, details) {
  find(id).dataset.tone = tone;
  write(find(`${id} b`), figure);
  write(find(`${id} span`), unit);
  write(find(`${id} .detail`), details.map((line) => line.replace(/\s+/g, " ")).join("\n"));
}

function milliseconds(ticks, key, ...quantiles) {
  const sorted = Float64Array.from(ticks.map((tick) => tick[key]).filter((value) => value !== null)).sort();
  return quantiles.map((quantile) => 1000 * (sorted[Math.round(quantile * (sorted.length - 1))] ?? 0));
}
