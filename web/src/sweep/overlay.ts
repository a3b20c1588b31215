import { resolveColor } from "../colors.ts";
import { strokeSegments, type uPlot } from "../pools/chart.ts";
import { type Figure, lacksFigures, type Point } from "./report.ts";

/** The points that differ only in the parameter along the x axis, in the order of that axis. */
export interface Curve {
  name: string;
  color: string;
  points: (Point | undefined)[];
}

/** Draws what uPlot does not: target lines, error bars, and crosses for points without the figure. */
export function overlay(curves: Curve[], places: number[], figure: Figure, limits: number[]): (plot: uPlot) => void {
  const [bad, good] = [resolveColor("--bad"), resolveColor("--good")];
  const colors = curves.map(({ color }) => resolveColor(color));
  return (plot) => {
    const lines = limits.map((limit) => plot.valToPos(limit, "y", true)).map((y) => [0, y, plot.ctx.canvas.width, y]);
    strokeSegments(plot, good, lines, true);
    curves.forEach(({ points }, row) => {
      const color = colors[row] ?? bad;
      const bars = places.flatMap((at, i) => errorBar(plot, at, points[i], figure));
      const crosses = places.flatMap((at, i) => (lacksFigures(points[i], figure) ? cross(plot, at, row) : []));
      strokeSegments(plot, color, bars);
      strokeSegments(plot, curves.length > 1 ? color : bad, crosses);
    });
  };
}

function errorBar(plot: uPlot, at: number, point: Point | undefined, figure: Figure): number[][] {
  const { low, high } = point?.figures[figure.name] ?? {};
  if (low === undefined || high === undefined) return [];
  const x = plot.valToPos(at, "x", true);
  const ends = [low, high].map((value) => plot.valToPos(value, "y", true));
  const cap = 4 * devicePixelRatio;
  return [ends.flatMap((y) => [x, y]), ...ends.map((y) => [x - cap, y, x + cap, y])];
}

/** A mark along the top of the plot, in a row for each curve. */
function cross(plot: uPlot, at: number, row: number): number[][] {
  const arm = 4 * devicePixelRatio;
  const [x, y] = [plot.valToPos(at, "x", true), plot.bbox.top + arm * (2 + 3 * row)];
  return [-arm, arm].map((rise) => [x - arm, y - rise, x + arm, y + rise]);
}
