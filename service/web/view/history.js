// The last ticks, and a clock that plays them smoothly although they come ten at a time.

export const SPAN = 15; // s, as the service's running cue error

const BEHIND = 0.15; // s that the clock aims to trail the newest tick by
const FURTHEST_BEHIND = 0.5; // s
const CATCH_UP = 2; // 1/s

export class History {
  ticks = [];
  #clock = -Infinity;

  add(ticks) {
    const oldest = ticks.at(-1).t - SPAN - FURTHEST_BEHIND;
    this.ticks = this.ticks.concat(ticks).filter((tick) => tick.t >= oldest);
  }

  /** The ticks up to the moment to show, once `elapsed` more seconds have passed. */
  advance(elapsed) {
    const newest = this.ticks.at(-1).t;
    this.#clock += elapsed;
    const error = newest - BEHIND - this.#clock;
    this.#clock = error > FURTHEST_BEHIND ? newest - BEHIND : this.#clock + error * Math.min(CATCH_UP * elapsed, 1);
    this.#clock = Math.max(Math.min(this.#clock, newest), this.ticks[0].t);
    return this.ticks.filter((tick) => tick.t <= this.#clock);
  }
}
