package module

import "testing"

func TestTurns(t *testing.T) {
	checkPrints(t, []printCase{
		{"an operation that need not wait ends the turn", `
			const m = mutex();
			task(function* () { say("a1"); yield* m.lock(); say("a2"); }); task(function* () { say("b"); });`, "a1|b|a2"},
		{"a sub-generator costs no turn", `
			function* sub() { return 1; }
			task(function* () { say(yield* sub(), yield sub()); }); task(function* () { say("b"); });`, "1 1|b"},
		{"the woken go before the waker", `
			const s = semaphore(0);
			task(function* () { yield* s.acquire(); say("woken"); }); task(function* () { yield* s.release(); say("waker"); });`, "woken|waker"},
		{"waiters are served in order of arrival", `
			const m = mutex();
			for (const n of [1, 2, 3]) task(m.with(function* () { say(n); yield; }));`, "1|2|3"},
		{"the clock waits for every ready task", `
			task(function* () { yield* sleep(0); say("slept"); }); task(function* () { yield; yield; say("busy"); });`, "busy|slept"},
		{"fractions of a millisecond tie exactly", `
			task(function* () { yield* sleep(0.1); yield* sleep(0.2); say("two", now()); });
			task(function* () { yield* sleep(0.3); say("one", now()); });`, "one 0.3|two 0.3"},
		{"a spawned task outlives its parent", `
			task(function* () { yield* spawn(function* () { yield* sleep(5); say("child", yield* taskId()); }); });`, "child 2"},
		{"a daemon and its children keep no run alive", `
			task(function* () { for (;;) { yield* all([sleep(2)]); say(now()); } }, { daemon: true }); task(sleep(5));`, "2|4"},
		{"an error goes to every joiner", `
			const t = task(function* () { yield; throw new RangeError("no"); });
			for (const _ of [1, 2]) task(function* () { try { yield* join(t); } catch (e) { say(e.name); } });`, "RangeError|RangeError"},
		{"until is checked after every turn", `
			let n = 0;
			task(function* () { yield* until(() => n === 2); say("saw", n); }); task(function* () { while (n < 9) { n++; yield; } });`, "saw 3"},
		{"an operation can be kept and used twice", `
			task(function* () { const nap = sleep(2); yield; yield* nap; yield nap; say(now()); });`, "4"},
		{"generators still work as iterators", `
			function* walk(n) { if (n > 0) { yield* walk(n - 1); yield n; yield* [0]; } }
			task(function* () { say([...walk(2)].join()); yield; });`, "1,0,2,0"},
		{"a task can wrap another's generator", `
			function* spy(g) { for (let r = g.next(); !r.done; r = g.next(yield r.value)) say("op"); }
			function* inner() { yield* sleep(1); }
			task(spy((function* () { yield* inner(); say(yield* taskId(), now()); })()));`, "op|op|1 1"},
		{"deep recursion through yield* works", `
			function* sum(n) { yield; return n && n + (yield* sum(n - 1)); } task(function* () { say(yield* sum(5000)); });`, "12502500"},
		{"all gives results in order", `
			function* after(ms) { yield* sleep(ms); return ms; }
			task(function* () { say(yield* all([after(3), () => after(1), sleep(2)]), now(), yield* all([])); });`, "[ 3, 1, undefined ] 3 []"},
		{"update is atomic and gives the new value", `
			const n = shared(1); for (const _ of [1, 2]) task(function* () { say(yield* n.update(v => v * 2), n.peek()); });`, "2 4|4 4"},
		{"closing fails senders and drains to receivers", `
			const c = channel(1);
			task(function* () { yield* c.send(1); try { yield* c.send(2); } catch (e) { say(e.name); } });
			task(function* () { yield* sleep(1); yield* c.close(); yield* c.close(); say(yield* c.recv(), yield* c.recv()); });`, "Closed|1 undefined"},
		{"select performs exactly one case", `
			const a = channel(1), b = channel(1);
			task(function* () {
				yield* a.send("a"); yield* b.send("b");
				for (let i = 0; i < 3; i++) say(yield* select([sleep(9), a.recv(), b.recv()]), now());
			});`, "{ index: 1, value: 'a' } 0|{ index: 2, value: 'b' } 0|{ index: 0, value: undefined } 9"},
		{"two selects meet on a channel with no room", `
			const c = channel();
			task(function* () { say((yield* select([c.recv(), sleep(5)])).value); }); task(function* () { say((yield* select([sleep(5), c.send(7)])).index); });`, "7|1"},
		{"sockets", `
			task(function* () {
				const l = yield* listen(80), client = yield* connect(80), server = yield* l.accept();
				yield* client.write("hi"); yield* client.close(); say(yield* server.read(), yield* server.read());
				for (const op of [server.write("x"), listen(80), connect(81), l.close(), l.accept()]) try { yield* op; } catch (e) { say(e.name); }
			});`, "hi undefined|Closed|AddressInUse|ConnectionRefused|Closed"},
		{"Date follows the virtual clock, in UTC", `
			task(function* () { yield* sleep(3600000); say(new Date(), new Date().getHours(), dates("2016-02-28", "2016-03-01").length); });`, "2026-01-15T13:00:00.000Z 13 3"},
		{"powers", `let x = 2; x **= 10; say(x, 10 ** -2, 2n ** 64n, (-8) ** (1 / 3), 1 ** Infinity, Math.exp(1));`, "1024 0.01 18446744073709551616n NaN NaN 2.718281828459045"},
		{"TypeScript", `enum E { A = 1 } class C<T> { #n = 1; constructor(readonly v: T) {} } say(E.A, new C<string>("x"));`, "1 C { v: 'x' }"},
	})
}

func TestCancelling(t *testing.T) {
	checkPrints(t, []printCase{
		{"it skips catch and runs finally, at every level", `
			function* level(n) { try { if (n) yield* level(n - 1); else yield* sleep(9); } catch { say("caught"); } finally { yield* sleep(1); say(n, now()); } }
			const t = task(level(1));
			task(function* () { yield* kill(t); yield* kill(t); say("killed"); try { yield* join(t); } catch (e) { say(e.name); } yield* kill(t); });`, "killed|0 1|1 2|Cancelled"},
		{"a finally that returns does not stop it", `
			function* sub() { try { yield* sleep(9); } finally { return 1; } }
			const t = task(function* () { yield* sub(); say("went on"); }); task(kill(t));`, ""},
		{"clean-up can catch its own errors", `
			function* bad() { yield; throw new Error("x"); }
			const t = task(function* () { try { yield* sleep(9); } finally { try { yield* bad(); } catch { say("caught"); } } }); task(kill(t));`, "caught"},
		{"an error in clean-up passes every catch and goes to the joiner", `
			function* sub() { try { yield* sleep(9); } finally { throw new Error("mess"); } }
			const t = task(function* () { try { yield* sub(); } catch { say("caught"); } finally { say("outer"); } });
			task(function* () { yield* kill(t); try { yield* join(t); } catch (e) { say(e.message); } });`, "outer|mess"},
		{"a task that never ran does not start", `task(kill(2)); task(function* () { say("ran"); });`, ""},
		{"a task can kill itself", `task(function* () { try { yield* kill(1); say("on"); } finally { say("end"); } });`, "end"},
		{"a lock already handed over passes on", `
			const m = mutex();
			task(function* () { yield* m.lock(); yield* m.unlock(); });
			task(function* () { yield* m.lock(); say("victim"); });
			task(function* () { yield* m.lock(); say("next"); });
			task(function* () { yield; yield* kill(2); });`, "next"},
		{"a value already handed over goes back", `
			const c = channel();
			task(function* () { say("victim", yield* select([c.recv()])); });
			task(c.send(7)); task(function* () { yield* kill(1); say(yield* c.recv()); });`, "7"},
		{"a cancelled wait retakes its mutex", `
			const m = mutex(), c = condition(m);
			task(m.with(function* () { try { yield* c.wait(); } finally { say("clean-up", now()); } }));
			task(function* () { yield* m.with(function* () { yield* kill(1); yield* sleep(5); }); yield* m.lock(); say("free"); });`, "clean-up 5|free"},
		{"a cancelled waiter passes its notification on", `
			const m = mutex(), c = condition(m);
			for (const n of [1, 2]) task(m.with(function* () { yield* c.wait(); say(n); }));
			task(function* () { yield* sleep(1); yield* m.with(function* () { yield* c.notify(); yield* kill(1); }); });`, "2"},
		{"all waits for the clean-up of the rest", `
			function* slow() { try { yield* sleep(9); } finally { yield* sleep(2); } }
			task(function* () { try { yield* all([slow, function* () { yield* sleep(1); throw "first"; }]); } catch (e) { say(e, now()); } });`, "first 3"},
		{"race drops the loser of a tie", `
			task(function* () { say(yield* race([function* () { yield* sleep(1); return "won"; }, function* () { yield* sleep(1); throw "lost"; }])); });`, "won"},
		{"cancelling the caller cancels the children and waits for them", `
			function* child() { try { yield* sleep(9); } finally { yield* sleep(1); say("child", now()); } }
			task(function* () { try { yield* timeout(50, race([child, child])); } finally { say("caller", now()); } });
			task(function* () { yield* sleep(2); yield* kill(1); });`, "child 3|child 3|caller 3"},
		{"a time-out that is not needed leaves no timer", `
			task(function* () { say(yield* timeout(99, function* () { return 1; })); }); outcome(() => say(now()));`, "1|0"},
		{"a time-out works inside clean-up", `
			const t = task(function* () { try { yield* sleep(9); } finally { try { yield* timeout(2, sleep(5)); } catch (e) { say(e.name, now()); } } }); task(kill(t));`, "TimeoutError 2"},
		{"a lock and a wait can be given a time limit", `
			const m = mutex(), c = condition(m);
			task(function* () { yield* timeout(5, m.lock()); try { yield* timeout(5, c.wait()); } catch (e) { say(e.name); } yield* m.unlock(); });`, "TimeoutError"},
		{"a cancelled task frees its core", `
			task(work(50)); task(function* () { yield* work(1); say(now()); }); task(function* () { yield* sleep(5); yield* kill(1); });`, "6"},
	})
}

func TestPrinting(t *testing.T) {
	checkPrints(t, []printCase{
		{"values", `say("é", -0, 1n, null, undefined, Symbol("s"), [1, ["two"]], { "a-b": {}, get c() { throw 1; } });`,
			"é -0 1n null undefined Symbol(s) [ 1, [ 'two' ] ] { 'a-b': {}, c: [Getter] }"},
		{"built-ins", `say(new Map([[1, new Set("a")]]), new TypeError("t"), /a/g, new Uint8Array(2), say.call, mutex("m"));`,
			"Map(1) { 1 => Set(1) { 'a' } } TypeError: t /a/g Uint8Array(2) [ 0, 0 ] [Function: call] Mutex { name: 'm' }"},
		{"cycles", `const o = { n: 1 }; o.self = o; say(o);`, "<ref *1> { n: 1, self: [Circular *1] }"},
		{"long objects break into lines", `say({ a: "x".repeat(40), b: "y".repeat(40) });`,
			"{|  a: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx',|  b: 'yyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyy'|}"},
		{"directives", `say("%s: %d%% of %i", "load", 2.5, 7.9, "more"); say("100%"); say("5% of", 3);`, "load: 2.5% of 7 more|100%|5% of 3"},
		{"a task", `say(task(function* worker() {}), JSON.stringify(task(function* () {}, { name: "n" })));`, `Task { id: 1, name: 'worker' } {"id":2,"name":"n"}`},
	})
}

func TestUsingDisposesAlsoWhenCancelled(t *testing.T) {
	const holder = `function* hold(ms) { using held = { [Symbol.dispose]() { say("disposed at", now()); } }; yield* sleep(ms); }`
	checkPrints(t, []printCase{
		{"at the end", holder + `task(hold(5));`, "disposed at 5"},
		{"cancelled", holder + `task(race([hold(5), sleep(2)]));`, "disposed at 2"},
	})
}

func TestProcessor(t *testing.T) {
	const jobs = `const ends = []; const run = (...sizes) => { for (const ms of sizes) task(function* () { yield* work(ms); ends.push(now()); }); };
		outcome(() => say(ends.join(), ends.reduce((a, b) => a + b) / ends.length));`
	checkPrints(t, []printCase{
		{"first come", jobs + `run(100, 10, 10);`, "100,110,120 110"},
		{"shortest job", jobs + `config({ policy: "shortest-job" }); run(100, 10, 10);`, "10,20,120 50"},
		{"round-robin", jobs + `config({ policy: "round-robin", quantum: 1 }); run(5, 5, 5);`, "13,14,15 14"},
		{"two cores", jobs + `config({ cores: 2 }); run(10, 30, 10);`, "10,20,30 20"},
		{"a switch costs only between two tasks", jobs + `config({ quantum: 2, switchCost: 1 }); run(2, 6);`, "2,9 5.5"},
	})
}
