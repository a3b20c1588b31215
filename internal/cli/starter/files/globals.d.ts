// The globals that a task file has beside JavaScript's own. They are interfaces and `var`s so that
// they merge with those of a project that also has the types of the DOM or of Node.

interface Console {
  /** Prints a line to standard output, or to the page's output. */
  log(...values: unknown[]): void;
  info(...values: unknown[]): void;
  debug(...values: unknown[]): void;
  dir(...values: unknown[]): void;
  table(...values: unknown[]): void;
  /** Prints a line to standard error. */
  error(...values: unknown[]): void;
  warn(...values: unknown[]): void;
}
declare var console: Console;

interface Performance {
  /** The milliseconds since the run began, as `now` gives them. */
  now(): number;
}
declare var performance: Performance;
