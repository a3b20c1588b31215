/** Follows what a task awaits, and never settles once that task has crashed. */
export function unlessCrashed(awaited: unknown, crashed: () => boolean): Promise<unknown> {
  return new Promise((resolve, reject) => {
    Promise.resolve(awaited).then(
      (value) => void (crashed() || resolve(value)),
      (error) => void (crashed() || reject(error)),
    );
  });
}
