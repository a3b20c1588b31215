import { resolveColor, taskColor, taskColors } from "../colors.ts";

/** The theme's colours, resolved once for a canvas. */
export class Palette {
  readonly surface = resolveColor("--surface");
  readonly border = resolveColor("--border");
  readonly text = resolveColor("--text");
  readonly muted = resolveColor("--muted");
  readonly accent = resolveColor("--accent");
  readonly bad = resolveColor("--bad");
  private readonly tasks = Array.from({ length: taskColors }, (_, place) => resolveColor(taskColor(place + 1)));

  task(id: number): string {
    return this.tasks[(id - 1) % taskColors] ?? this.muted;
  }

  /** Black or white, whichever reads better on `color`. */
  on(color: string): string {
    const [red = 0, green = 0, blue = 0] = (color.match(/\d+/g) ?? []).map((part) => (Number(part) / 255) ** 2.2);
    return 0.21 * red + 0.72 * green + 0.07 * blue > 0.27 ? "#14161c" : "#ffffff";
  }
}
