import { svg } from "../dom.ts";

export interface TextStyle {
  color: string;
  align?: "start" | "middle" | "end";
  /** In pixels. */
  size: number;
}

export interface Stroke {
  color: string;
  width?: number;
  dash?: number[];
  alpha?: number;
}

/** What the timeline draws with, so that the screen and the exported picture share one drawing. */
export interface Pen {
  box(x: number, y: number, width: number, height: number, color: string, radius?: number, alpha?: number): void;
  /** `path` is in SVG's notation. */
  line(path: string, stroke: Stroke): void;
  shape(path: string, color: string): void;
  /** `y` is the middle of the text. */
  text(text: string, x: number, y: number, style: TextStyle): void;
}

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

function font(size: number): string {
  return `500 ${size}px Inter, system-ui, sans-serif`;
}

export function textWidth(text: string, size: number): number {
  ruler.font = font(size);
  return ruler.measureText(text).width;
}

export class CanvasPen implements Pen {
  constructor(private readonly context: CanvasRenderingContext2D) {}

  box(x: number, y: number, width: number, height: number, color: string, radius = 0, alpha = 1): void {
    const { context } = this;
    context.fillStyle = color;
    context.globalAlpha = alpha;
    if (radius) {
      context.beginPath();
      context.roundRect(x, y, width, height, radius);
      context.fill();
    } else context.fillRect(x, y, width, height);
    context.globalAlpha = 1;
  }

  line(path: string, { color, width = 1, dash = [], alpha = 1 }: Stroke): void {
    const { context } = this;
    Object.assign(context, { strokeStyle: color, lineWidth: width, globalAlpha: alpha });
    context.setLineDash(dash);
    context.stroke(new Path2D(path));
    context.globalAlpha = 1;
  }

  shape(path: string, color: string): void {
    this.context.fillStyle = color;
    this.context.fill(new Path2D(path));
  }

  text(text: string, x: number, y: number, style: TextStyle): void {
    const textAlign = style.align === "middle" ? "center" : (style.align ?? "start");
    Object.assign(this.context, { fillStyle: style.color, font: font(style.size), textAlign });
    this.context.fillText(text, x, y + style.size * 0.35);
  }
}

export class SvgPen implements Pen {
  constructor(private readonly root: SVGElement) {}

  box(x: number, y: number, width: number, height: number, fill: string, radius = 0, alpha = 1): void {
    const place = { x: x.toFixed(1), y, width: width.toFixed(1), height };
    this.root.append(svg("rect", { ...place, fill, rx: radius || undefined, opacity: alpha < 1 && alpha }));
  }

  line(d: string, { color, width, dash, alpha }: Stroke): void {
    const stroke = { stroke: color, "stroke-width": width, "stroke-dasharray": dash?.join(" "), opacity: alpha };
    this.root.append(svg("path", { d, fill: "none", ...stroke }));
  }

  shape(d: string, fill: string): void {
    this.root.append(svg("path", { d, fill }));
  }

  text(text: string, x: number, y: number, style: TextStyle): void {
    const look = { fill: style.color, "text-anchor": style.align, style: `font: ${font(style.size)}` };
    // XML has no way to write most control characters.
    this.root.append(
      svg("text", { x: x.toFixed(1), y: y + style.size * 0.35, ...look }, text.toWellFormed().replace(/\p{Cc}/gu, " ")),
    );
  }
}
