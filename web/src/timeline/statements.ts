// Draws what a request does on real services: its transactions as spans, its statements, and its waits for locks.

import type { Actor } from "../trace/actors.ts";
import { describeLockWait, type Statement, statementsOf } from "../trace/statements.ts";
import { bar, barHeight, label, type Scene } from "./lanes.ts";
import type { Layout } from "./layout.ts";

/** The right edge of the turn of an event; for one that never came, the end of the run. */
function until(layout: Layout, index: number): number {
  return index < 0 ? layout.x(layout.end) : layout.edges(index)[1];
}

/** A statement's block covers its arrival, and its reply too if that comes next. */
function blockOf(layout: Layout, { arrived, replied }: Statement): [from: number, to: number, whole: boolean] {
  const whole = replied >= 0 && layout.trace.stepOf(replied) === layout.trace.stepOf(arrived) + 1;
  return [layout.edges(arrived)[0], until(layout, whole ? replied : arrived), whole];
}

export function drawTransactions({ pen, layout, palette }: Scene, actor: Actor, y: number): void {
  const height = Math.min(layout.laneHeight - 3, barHeight(layout) + 12);
  for (const { first, last } of statementsOf(layout.trace).transactions) {
    if (first.sender !== actor) continue;
    const from = layout.edges(first.arrived)[0] - 2;
    const to = (last ? blockOf(layout, last)[1] : until(layout, -1)) + 2;
    pen.box(from, y - height / 2, to - from, height, palette.task(actor.tint), 7, 0.2);
  }
}

export function drawStatements(scene: Scene, actor: Actor, y: number): void {
  const { layout, palette } = scene;
  for (const statement of statementsOf(layout.trace).all.values()) {
    if (statement.sender !== actor) continue;
    const { text, verb, result, replied, failed } = statement;
    const [from, to, whole] = blockOf(layout, statement);
    const block = (left: number, right: number, bad: boolean, lines: string[][]) => {
      if (right < layout.left || left > layout.width) return;
      const color = bad ? palette.bad : palette.task(actor.tint);
      bar(scene, left, right, y, color);
      label(scene, { from: left, to: right, y, color: palette.on(color) }, () =>
        barHeight(layout) < 28 ? lines.slice(0, 1) : lines,
      );
    };
    const results = [result, valuesOf(result)];
    drawWaits(scene, statement, y);
    block(from, to, failed && (whole || replied < 0), whole ? [[text, verb], results] : [[text, verb]]);
    if (!whole && replied >= 0) block(...layout.edges(replied), failed, [results]);
  }
}

/** Rows without their punctuation and column names, for a narrow block. */
function valuesOf(result: string): string {
  return result.startsWith("[{")
    ? result
        .replace(/\w+: |[[\]{}']/g, "")
        .replace(/ +,/g, ",")
        .trim()
    : result.replace(/^error .*/, "error");
}

/** A red bar for as long as a statement waits, and an arrow to the lane that holds the lock. */
function drawWaits(scene: Scene, { waits, answered }: Statement, y: number): void {
  const { pen, layout, palette } = scene;
  waits.forEach((wait, place) => {
    const [from, to] = [until(layout, wait.began), until(layout, waits[place + 1]?.began ?? answered)];
    const height = barHeight(layout) - 8;
    pen.box(from, y - height / 2, to - from, height, palette.surface);
    pen.box(from, y - height / 2, to - from, height, palette.bad, 0, 0.16);
    label(scene, { from, to, y, color: palette.bad }, () => [[to - from > 190 ? describeLockWait(wait) : "waits"]]);
    const holderY = layout.y(layout.rowOf(wait.holder));
    if (!wait.holder || holderY === y) return;
    const direction = Math.sign(holderY - y);
    const [x, tip] = [from + 3, holderY - (direction * barHeight(layout)) / 2];
    pen.line(`M${x} ${y + (direction * height) / 2}V${tip - direction * 5}`, { color: palette.bad, width: 1.5 });
    pen.shape(`M${x} ${tip}l-4 ${-direction * 7}h8z`, palette.bad);
  });
}
