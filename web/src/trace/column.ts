type Numbers = Uint8Array | Int32Array | Float64Array;

/** One field of every event. It reads as 0 where nothing was stored, and a field never used costs nothing. */
export class Column {
  private values: Numbers;

  constructor(private readonly Storage: new (length: number) => Numbers) {
    this.values = new Storage(0);
  }

  get(index: number): number {
    return index < this.values.length ? (this.values[index] ?? 0) : 0;
  }

  set(index: number, value: number | undefined): void {
    if (typeof value !== "number" || value === 0) return;
    if (index >= this.values.length) {
      const grown = new this.Storage(Math.ceil(index * 1.5) + 256);
      grown.set(this.values);
      this.values = grown;
    }
    this.values[index] = value;
  }
}

/** A column of strings, each distinct one stored once. */
export class TextColumn {
  private readonly ids = new Column(Int32Array);
  private readonly texts = [""];
  private readonly known = new Map<string, number>();

  get(index: number): string {
    return this.texts[this.ids.get(index)] ?? "";
  }

  set(index: number, text: string | undefined): void {
    if (typeof text !== "string") return;
    let id = this.known.get(text);
    if (id === undefined) {
      id = this.texts.push(text) - 1;
      this.known.set(text, id);
    }
    this.ids.set(index, id);
  }
}

/** How many of the first `length` places satisfy `before`, which must hold for a prefix of them. */
export function partition(length: number, before: (place: number) => boolean, from = 0): number {
  let [low, high] = [from, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (before(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many of the rising `indexes` are below `end`. */
export function countBelow(indexes: readonly number[], end: number): number {
  return partition(indexes.length, (place) => (indexes[place] ?? 0) < end);
}
