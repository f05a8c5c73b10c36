// Rods and blocks in perspective on a plain canvas, which works where there is no GPU.
// A part is {depth, paint}; `paintAll` paints the far ones first.

import { add, cross, dot, middle, subtract, times, unit } from "./space.js";

const LIGHT = unit([0.5, -0.25, 1]);

/** `tint` is hue, saturation and lightness. */
const shade = ([hue, saturation, lightness], factor) => `hsl(${hue} ${saturation}% ${Math.min(lightness * factor, 97)}%)`;

export class Painter {
  /** Looks at `centre` from `distance`. There, a metre is `zoom` pixels. */
  constructor(context, { centre, distance, azimuth, elevation, zoom }) {
    const toEye = [Math.cos(azimuth) * Math.cos(elevation), Math.sin(azimuth) * Math.cos(elevation), Math.sin(elevation)];
    const right = [-Math.sin(azimuth), Math.cos(azimuth), 0];
    Object.assign(this, { context, toEye, right, up: cross(toEye, right), focus: zoom * distance });
    this.eye = add(centre, times(toEye, distance));
    context.lineCap = context.lineJoin = "round";
  }

  project(point) {
    const [offset, { width, height }] = [subtract(point, this.eye), this.context.canvas];
    const depth = -dot(offset, this.toEye);
    const scale = this.focus / depth;
    return { x: width / 2 + scale * dot(offset, this.right), y: height / 2 - scale * dot(offset, this.up), depth, scale };
  }

  paintAll(parts) {
    for (const part of parts.sort((one, other) => other.depth - one.depth)) part.paint();
  }

  /** A flat shape, painted at once. */
  outline(points, { fill, stroke, width = 0.01 }) {
    const { context } = this;
    context.beginPath();
    for (const { x, y } of points.map((point) => this.project(point))) context.lineTo(x, y);
    context.closePath();
    if (fill) Object.assign(context, { fillStyle: fill }).fill();
    if (stroke) Object.assign(context, { strokeStyle: stroke, lineWidth: width * this.project(points[0]).scale }).stroke();
  }

  label(point, text, size, fill) {
    const { x, y, scale } = this.project(point);
    const font = `800 ${size * scale}px Inter, sans-serif`;
    Object.assign(this.context, { font, fillStyle: fill, textAlign: "center", textBaseline: "middle" }).fillText(text, x, y);
  }

  /** A cylinder with round ends. */
  rod(from, to, radius, tint) {
    const [{ context }, start, end] = [this, this.project(from), this.project(to)];
    const paint = () => {
      const half = (radius * (start.scale + end.scale)) / 2;
      let [x, y] = times(unit([start.y - end.y, end.x - start.x]), half);
      if (x + y < 0) [x, y] = [-x, -y]; // lit from the upper left
      const across = context.createLinearGradient(start.x - x, start.y - y, start.x + x, start.y + y);
      for (const [at, factor] of [[0, 0.85], [0.3, 1.2], [1, 0.55]]) across.addColorStop(at, shade(tint, factor));
      context.beginPath();
      context.moveTo(start.x, start.y);
      context.lineTo(end.x, end.y);
      Object.assign(context, { strokeStyle: across, lineWidth: 2 * half }).stroke();
    };
    return { depth: (start.depth + end.depth) / 2, paint };
  }

  ball(centre, radius, tint) {
    const [{ context }, { x, y, depth, scale }] = [this, this.project(centre)];
    const paint = () => {
      const size = radius * scale;
      const round = context.createRadialGradient(x - 0.35 * size, y - 0.4 * size, 0, x, y, size);
      for (const [at, factor] of [[0, 1.25], [1, 0.7]]) round.addColorStop(at, shade(tint, factor));
      context.beginPath();
      context.arc(x, y, size, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: round }).fill();
    };
    return { depth, paint };
  }

  /** The convex solid between two matching polygons. */
  block(lower, upper, tint) {
    const next = (index) => (index + 1) % lower.length;
    const faces = [lower, upper, ...lower.map((point, index) => [point, lower[next(index)], upper[next(index)], upper[index]])];
    const centre = middle([...lower, ...upper]);
    const paint = () => {
      for (const face of faces) {
        let normal = unit(cross(subtract(face[1], face[0]), subtract(face[2], face[0])));
        if (dot(normal, subtract(face[0], centre)) < 0) normal = times(normal, -1);
        if (dot(normal, subtract(this.eye, face[0])) <= 0) continue;
        const light = 0.72 + 0.35 * dot(normal, LIGHT);
        this.outline(face, { fill: shade(tint, light), stroke: shade(tint, 1.25 * light) });
      }
    };
    return { depth: this.project(centre).depth, paint };
  }
}
