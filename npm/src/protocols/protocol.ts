// What the search needs to know of a wire protocol. A protocol cuts bytes into requests and replies, describes
// them, says what they touch, and asks the server who is blocked. Nothing outside this folder tells one from another.
//
// Whatever a protocol cannot follow, it throws as an Error whose message names the cause and the cure. That ends
// the search without a verdict. No text from here may hold a password.

/** What a request reads and writes on its server. Two requests with no conflict are tried in one order only. */
export interface Touch {
  /**
   * From the general to the particular, as in ["public.users", "id=7"]. Two paths overlap if one begins with the
   * other, so [] is the whole server. Touches conflict if their paths overlap and one of them writes.
   */
  readonly path: readonly string[];
  readonly write: boolean;
}

/** A client's bytes, up to where it expects an answer. */
export interface Request {
  readonly bytes: Buffer;
  /**
   * True of a handshake, a prepared statement's description, a driver's own session settings and the like, which a
   * warm connection would not send. Those go out at once, and are no part of a schedule.
   */
  readonly plumbing: boolean;
  /** False if the server sends nothing back. */
  readonly answered: boolean;
  /** The same in every schedule, on a cold connection or a warm one: "select", "SET", "POST". No ids, no times. */
  readonly verb: string;
  /** The statement in one line for the story, with its arguments. It is asked after `prepare`, and only for a trace. */
  describe(): string;
  /**
   * It is asked after `prepare`, and again just before the request is sent. The end of a transaction touches all
   * that the transaction has touched or locked. In doubt, write the whole server.
   */
  touches(): readonly Touch[];
  /** If it may wait on the server, as BLPOP does, the virtual milliseconds after which `timeOut` ends the wait. */
  readonly timeout?: number | undefined;
  /** It depends on the server's own clock in a way that could change what it does, as `expires < now()` does. */
  readonly readsClock?: boolean | undefined;
}

/** A server's bytes. The pieces of a connection are its whole stream, in order, less what `Link.ask` caused. */
export interface Piece {
  readonly bytes: Buffer;
  /** What it answers. None has asked for a greeting, a notice, a notification or a published message. */
  readonly request?: Request | undefined;
  /** The request's answer is whole with this piece. */
  readonly last: boolean;
  /** It is news that the application acts on, such as a published message, and so an event of the schedule. */
  readonly news?: boolean | undefined;
  /** On a last piece: what a green verdict does not cover, because of how the request was run. */
  readonly caveat?: string | undefined;
  /** On a last piece: the server refused the request. */
  readonly failed?: boolean | undefined;
  /** On a last piece, or on news: the rows, the count, the error or the status, in one line. Only for a trace. */
  describe?(): string;
}

/** The application's socket, above TLS. */
export interface Link {
  /** It was open before the search, so its handshake was not seen. It is idle, unless it waits in a blocking read. */
  readonly adopted: boolean;
  /** The client's port, if it is adopted and over TCP. */
  readonly port: number | undefined;
  /** Writes to the server, at once. The conversation keeps the answers to its own questions out of its pieces. */
  write(bytes: Buffer): void;
}

/** The time of a schedule, in milliseconds since 1970. It starts at the real time, and then is virtual. */
export type Clock = () => number;

/**
 * One connection. If it changes to TLS midway, the same conversation goes on with the plain text.
 * The driver sends one request at a time, and the next only when that one is answered.
 */
export interface Conversation {
  /** Takes what the client wrote, and gives the requests that are now whole. */
  cutRequests(bytes: Buffer): Request[];
  /** Takes what the server wrote. */
  cutReplies(bytes: Buffer): Piece[];
  /** Learns what `describe` and `touches` need, by asking the server. It gives no promise if there is nothing to learn. */
  prepare(request: Request): Promise<void> | undefined;
  /** Writes a request to the link, after whatever the protocol has to do first. Without a clock, no schedule is on. */
  send(request: Request, clock?: Clock): Promise<void> | undefined;
  /** Is called when a schedule's request has been answered, before anything else is sent. */
  afterwards?(request: Request, clock: Clock): Promise<void> | undefined;
  /** Makes the server end the wait of a request that has a `timeout`, as if that had run out. */
  timeOut?(request: Request): Promise<void>;
  /** If the connection listens for news, resolves once all that the server has for it so far has been cut. */
  catchUp?(): Promise<void> | undefined;
  /** Counts the moments at which it may have let a waiter go on. Without it, every answer is such a moment. */
  readonly releases?: number;
  /** Guesses whether its request under way waits for another conversation. A wrong guess costs only time. */
  mayWaitFor?(other: Conversation): boolean;
  /** The server is to speak first, or next, though no request is waiting: a greeting, or a step of a handshake. */
  readonly expectsServer: boolean;
  /** By the server's own status, after the latest answer. */
  readonly inTransaction: boolean;
  /** Is called when the socket has closed. Its own questions then reject. */
  closed(): void;
}

/** Why a request is not answered. */
export interface Wait {
  /** Whose locks it waits for. It is empty if it waits for data, as BLPOP does. */
  readonly holders: readonly Conversation[];
}

/** One address of the option `services`, for the length of a search. */
export interface Server {
  /** Its clients put the requests of unrelated callers on one connection, as Redis clients do. */
  readonly multiplexed: boolean;
  follow(link: Link): Conversation;
  /** Is called after `setup`, before each schedule. The last one of a search with a verdict repeats the first. */
  begin?(clock: Clock, last: boolean): Promise<void> | undefined;
  /** Is called when a schedule is over and its connections are idle. */
  end?(clock: Clock): Promise<void> | undefined;
  /**
   * Asks the server which of these conversations, each with a request under way, wait at one and the same moment
   * for another of `all`, or for data. One that waits only for outsiders is left out, as if it were running.
   */
  waits(busy: readonly Conversation[], all: readonly Conversation[]): Promise<Map<Conversation, Wait>>;
  /** Ends the statement that a conversation has under way, which the search has given up on. */
  cancel?(conversation: Conversation): Promise<void>;
  close(): Promise<void>;
}

export interface Address {
  readonly host: string;
  readonly port: number;
  /** Of a Unix socket, in place of the two. */
  readonly path?: string | undefined;
}

/** A parsed entry of the option `services`. */
export interface Endpoint {
  /** For the story: "postgres", "mysql", "redis" or "http". */
  readonly kind: string;
  readonly address: Address;
  /** The entry without its password, for messages. */
  readonly shown: string;
  /**
   * Opens Hocket's own connection, if the protocol needs one, and checks its privileges. It rejects quickly, with the
   * cause, if the server is down or refuses. It is called, as all methods of a Server are, outside any schedule.
   */
  open(): Promise<Server>;
}
