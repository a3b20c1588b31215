/** The bytes of a stream that have come and are not yet cut. Gathering a long message costs linear time. */
export class Inbox {
  private store: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;

  /** Copies the bytes, since a socket with `onread` uses its buffer again. */
  add(bytes: Buffer): void {
    if (this.end + bytes.length > this.store.length) {
      const larger = Buffer.allocUnsafe(2 * this.length + bytes.length);
      this.end = this.store.copy(larger, 0, this.start, this.end);
      this.start = 0;
      this.store = larger;
    }
    this.end += bytes.copy(this.store, this.end);
  }

  get length(): number {
    return this.end - this.start;
  }

  get bytes(): Buffer {
    return this.store.subarray(this.start, this.end);
  }

  /** What it gives is never overwritten. */
  take(count: number): Buffer {
    this.start += count;
    return this.store.subarray(this.start - count, this.start);
  }
}
