declare module "hocket" {
  /** Gives out a pair. The value must be JSON, and is copied at once. */
  export type Emit<V = unknown> = (key: string, value: V) => void;

  /** Where a record comes from. */
  export interface RecordSource {
    /** The name of the input. */
    readonly file: string;
    /** The line on which the record starts, from 1. */
    readonly lineNumber: number;
  }

  /**
   * Turns the values of a key into one. They come in input order, and can be read once.
   * "sum" takes numbers; "min" and "max" take numbers or strings.
   */
  export type Reducer<V, R = V> = ((key: string, values: Iterable<V>) => R) | "sum" | "min" | "max";

  /** A reduce returns the key's one result, or else emits any number of rows, under any keys. */
  export type EmittingReducer<V, R> = (key: string, values: Iterable<V>, emit: Emit<R>) => R | undefined | void;

  /** Something that happens to a simulated worker. */
  export interface Fault {
    /** Counts from 1. */
    worker: number;
    /** In milliseconds from the start of the job; 0 by default. */
    at?: number;
    kind: "crash" | "slow";
    /** How many times as long a slow worker takes; 10 by default. */
    factor?: number;
  }

  export interface MapReduceJob<V, R, Input = string> {
    /** A text, its lines, or several texts by name. */
    input: string | readonly string[] | Record<string, string | readonly string[]>;
    /** Called for each line; with a `format`, for each row or JSON value. */
    map: (line: Input, emit: Emit<V>, source: RecordSource) => void;
    /** Runs any number of times before the shuffle, so it must be associative and return what `map` emits. */
    combine?: Reducer<V>;
    /** By default `combine`; with neither, every pair is a result. Returning nothing leaves the key out. */
    reduce?: EmittingReducer<V, R> | "sum" | "min" | "max";
    /** 3 by default. */
    workers?: number;
    /** 2 by default. */
    reducers?: number;
    faults?: readonly Fault[];
    /** About how many map tasks to make; by default two for each worker. */
    splits?: number;
    /** How many attempts of one task may be lost before the job fails; by default 4, or one for each worker. */
    attempts?: number;
    /** Whether idle workers repeat tasks that lag; true by default. */
    backups?: boolean;
    /** How to read the input; "lines" by default. "auto" goes by the ending of each name. */
    format?: "lines" | "csv" | "tsv" | "jsonl" | "auto";
    /** Between the fields of CSV; a comma by default. */
    separator?: string;
    /** With false, CSV has no header, and its rows are arrays. */
    header?: boolean;
  }

  /**
   * Simulates a map/reduce job, and gives its pairs in byte order of keys. Throws `JobFailed` if a
   * function throws or every worker crashes. Export the same functions to run them for real, with
   * `hocket mapreduce`.
   */
  export function mapReduce<V, R = V, Input = string>(job: MapReduceJob<V, R, Input>): Operation<[string, R][]>;
}
