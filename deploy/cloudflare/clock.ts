/** About how long the engine computes between two looks at the clock. */
const millisecondsPerReading = 0.25;

/**
 * Gives a clock, in milliseconds, that moves even while `read` stands still.
 *
 * Cloudflare stops a Worker's clock while it computes. By that clock a search would never spend its
 * budget, and a long run would send nothing before its end, nor learn that its client has left.
 */
export function movingClock(read: () => number): () => number {
  let lastRead = read();
  let now = lastRead;
  return () => {
    const reading = read();
    now = Math.max(reading, reading === lastRead ? now + millisecondsPerReading : now);
    lastRead = reading;
    return now;
  };
}
