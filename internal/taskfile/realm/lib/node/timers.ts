import { clearImmediate, clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } from "../timers";

export default { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate };
