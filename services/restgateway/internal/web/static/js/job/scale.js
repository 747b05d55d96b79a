// Where the chart's axes put their marks.

const timeSteps = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].map((seconds) => seconds * 1000);

/** A round number that is no less than the largest value, and whose half is round too. */
export function ceilingOf(largest) {
  if (largest <= 2) return 2;
  const power = 10 ** Math.floor(Math.log10(largest));
  return (power > 1 ? [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10] : [4, 6, 8, 10]).map((factor) => factor * power).find((ceiling) => ceiling >= largest) ?? largest;
}

/** No more than so many round times between two others. */
export function timeTicks(from, to, most) {
  const step = timeSteps.find((candidate) => (to - from) / candidate <= most) ?? timeSteps.at(-1);
  const ticks = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) ticks.push(time);
  return ticks;
}

/**
 * Splits a timeline where points are missing, since a line across a gap would claim work that was not done.
 * There is a point each second for five minutes, and each ten before that.
 */
export function unbrokenRuns(points, now) {
  const runs = [];
  for (const [i, point] of points.entries()) {
    const previous = points[i - 1]?.time ?? -Infinity;
    if (point.time - previous > (now - previous < 290_000 ? 4000 : 25_000)) runs.push([]);
    runs.at(-1).push(point);
  }
  return runs;
}
