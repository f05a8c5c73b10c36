// Draws the charts that charts.py packed. Follows plot.js in one script.

const OPENING_SECONDS = 40; // of a drive shown at first: any more, and the lines run together
const SHORTEST_SECONDS = 1;

const byId = (id) => document.getElementById(id);
const packed = Uint8Array.from(atob(byId("charts").textContent), (letter) => letter.charCodeAt(0));
const data = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
for (const trace of data.drives.flatMap((drive) => drive.traces)) {
  trace.forEach((steps, channel) => {
    let sum = 0;
    trace[channel] = Float32Array.from(steps, (step) => (sum += step) * data.channels[channel].quantum);
  });
}

const drive = () => data.drives[byId("drive").value];
const traceCharts = html("div");
const responseCharts = html("div", { class: "grid" });
let span; // [start, end] in seconds

function zoom(start, end) {
  const length = Math.min(Math.max(end - start, SHORTEST_SECONDS), drive().seconds);
  const from = Math.min(Math.max(start, 0), drive().seconds - length);
  span = [from, from + length];
  drawTraces();
}

/** The stretch in which the target's horizontal force changes most. */
function busiestSpan() {
  const [forward, sideways] = drive().traces[0];
  const count = Math.round(OPENING_SECONDS / data.period);
  const lag = Math.ceil(1 / data.period);
  const change = (n) => (n < lag ? 0 : Math.hypot(forward[n] - forward[n - lag], sideways[n] - sideways[n - lag]));
  let [sum, best, end] = [0, 0, 0];
  for (let n = 0; n < forward.length; n++) {
    sum += change(n) - change(n - count);
    if (sum > best) [best, end] = [sum, n * data.period];
  }
  return [end - OPENING_SECONDS, end];
}

/** The points of a trace within the span: for each pixel, its lowest and its highest. */
function visiblePoints(values, pixels) {
  const first = Math.floor(span[0] / data.period);
  const last = Math.min(Math.ceil(span[1] / data.period), values.length - 1);
  const group = Math.max(1, Math.floor((last - first) / pixels));
  const points = [];
  for (let start = first; start <= last; start += group) {
    let [low, high] = [start, start];
    for (let n = start; n < start + group && n <= last; n++) {
      if (values[n] < values[low]) low = n;
      if (values[n] > values[high]) high = n;
    }
    for (const n of new Set([Math.min(low, high), Math.max(low, high)])) points.push([n * data.period, values[n]]);
  }
  return points;
}

function drawTraces() {
  const charts = html("div");
  traceCharts.append(charts); // beside the old charts until it is full, so that the page keeps its scroll position
  data.channels.forEach((channel, index) => {
    const lines = data.series
      .map((series, n) => ({ ...series, points: visiblePoints(drive().traces[n][index], charts.clientWidth) }))
      .filter((line) => !line.hidden);
    const values = lines.flatMap((line) => line.points.map(([, value]) => value));
    const low = 1.08 * values.reduce((a, b) => Math.min(a, b), -50 * channel.quantum);
    const high = 1.08 * values.reduce((a, b) => Math.max(a, b), 50 * channel.quantum);
    const time = { low: span[0], high: span[1], title: index === data.channels.length - 1 ? "time, s" : "" };
    const plot = axes(figure(charts, channel.name, channel.unit), index < 2 ? 170 : 110, time, { low, high });
    for (const line of lines.reverse()) {
      const style = line.colour ? { class: "line", stroke: line.colour } : { class: "line target" };
      plot.area.append(svg("path", { ...style, d: path(plot, line.points) }));
    }
    zoomByDragging(plot);
  });
  traceCharts.replaceChildren(charts);
}

function zoomByDragging(plot) {
  plot.root.onpointerdown = (press) => {
    const selection = plot.area.appendChild(svg("rect", { class: "selection", height: "100%" }));
    const ends = (event) => [plot.pixel(press), plot.pixel(event)].sort((a, b) => a - b);
    plot.root.setPointerCapture(press.pointerId);
    plot.root.onpointermove = (event) => build(selection, { x: ends(event)[0], width: ends(event)[1] - ends(event)[0] }, []);
    plot.root.onpointercancel = () => selection.remove();
    plot.root.onpointerup = (event) => {
      const [from, to] = ends(event);
      selection.remove();
      if (to - from > 4) zoom(...[from, to].map((pixel) => span[0] + (pixel / plot.width) * (span[1] - span[0])));
    };
  };
}

function zoomButtons() {
  const shift = (before, after) => () => zoom(span[0] + before * (span[1] - span[0]), span[1] + after * (span[1] - span[0]));
  const actions = {
    Earlier: shift(-0.5, -0.5),
    Later: shift(0.5, 0.5),
    "Zoom in": shift(0.25, -0.25),
    "Zoom out": shift(-0.5, 0.5),
    "Whole drive": () => zoom(0, drive().seconds),
  };
  const buttons = Object.entries(actions).map(([name, onclick]) => Object.assign(html("button", {}, name), { onclick }));
  return html("div", { class: "zoom" }, ...buttons);
}

function drawPairs() {
  byId("pairs").replaceChildren();
  for (const pair of data.pairs) {
    const about = "Every tick, below 3 Hz; yellow is dense. Between the dashed lines the difference is imperceptible.";
    const grid = html("div", { class: "grid" });
    byId("pairs").append(html("h3", {}, `${pair.first} against ${pair.second}`), html("p", {}, about), grid);
    pair.drives[byId("drive").value].forEach((agreement, index) => drawAgreement(grid, pair, agreement, index));
  }
}

function drawAgreement(grid, pair, agreement, index) {
  const { name, unit, factor } = data.channels[index];
  const edge = agreement.extent * factor;
  const gap = pair.thresholds[index] * factor;
  const share = (100 * agreement.imperceptible_share).toFixed(1);
  const detail = `r ${agreement.correlation?.toFixed(2) ?? "–"} · ${share}% imperceptible`;
  const range = (label) => ({ low: -edge, high: edge, title: `${label}, ${unit}`, ticks: roundTicks(-edge, edge, 5) });
  const plot = axes(figure(grid, name, detail), 220, range(pair.first), range(pair.second));
  const above = [[-edge, gap - edge], [edge, gap + edge]];
  const below = [[edge, edge - gap], [-edge, -edge - gap]];
  plot.area.append(svg("path", { class: "imperceptible", d: path(plot, [...above, ...below]) }));
  const bins = agreement.density.length;
  const most = Math.log(Math.max(2, ...agreement.density.flat()));
  const size = { width: plot.width / bins, height: 220 / bins, "shape-rendering": "crispEdges" };
  agreement.density.forEach((column, i) =>
    column.forEach((count, j) => {
      if (!count) return;
      const heat = Math.log(count) / most;
      const fill = `oklch(${0.45 + 0.45 * heat} 0.15 ${295 - 195 * heat})`;
      plot.area.append(svg("rect", { ...size, x: i * size.width, y: (bins - 1 - j) * size.height, fill }));
    }),
  );
  plot.area.append(svg("path", { class: "threshold", d: path(plot, [...above, null, ...below]) }));
}

function drawResponses() {
  responseCharts.replaceChildren();
  const frequency = { low: 0.09, high: 18, log: true, ticks: [0.1, 0.3, 1, 3, 10] };
  data.channels.forEach((channel, index) => {
    const shown = data.responses.filter((each) => !each.hidden && each.channels[index]);
    const most = Math.max(1.1, ...shown.flatMap((each) => each.channels[index][0]));
    const parent = figure(responseCharts, channel.name, "");
    const gainPlot = axes(parent, 120, frequency, { low: 0, high: 1.05 * most, title: "gain" });
    const degrees = { low: -190, high: 190, ticks: [-180, -90, 0, 90, 180], title: "phase, °" };
    const phasePlot = axes(parent, 100, { ...frequency, title: "frequency, rad/s" }, degrees);
    for (const { colour, channels } of shown) {
      const [gains, phases] = channels[index];
      const wrapped = (n) => Math.abs(phases[n] - phases[n - 1]) > Math.PI;
      const gainPoints = gains.map((gain, n) => [data.frequencies[n], gain]);
      const phasePoints = phases.flatMap((phase, n) => [...(wrapped(n) ? [null] : []), [data.frequencies[n], (phase * 180) / Math.PI]]);
      for (const [plot, points] of [[gainPlot, gainPoints], [phasePlot, phasePoints]]) {
        plot.area.append(svg("path", { class: "line", stroke: colour, d: path(plot, points) }));
        for (const [x, y] of points.filter(Boolean)) {
          plot.area.append(svg("circle", { cx: plot.x(x), cy: plot.y(y), r: 2, fill: colour }));
        }
      }
    }
  });
}

function showDrive() {
  [...byId("figures").children].forEach((table, n) => (table.hidden = n !== Number(byId("drive").value)));
  zoom(...busiestSpan());
  drawPairs();
}

byId("traces").append(build(legend(data.series, drawTraces), {}, [zoomButtons()]), traceCharts);
byId("responses")?.append(legend(data.responses, drawResponses), responseCharts);
byId("drive").onchange = showDrive;
showDrive();
drawResponses();
let drawnWidth = document.body.clientWidth;
new ResizeObserver(() => {
  if (drawnWidth === document.body.clientWidth) return;
  drawnWidth = document.body.clientWidth;
  for (const draw of [drawTraces, drawPairs, drawResponses]) draw();
}).observe(document.body);
