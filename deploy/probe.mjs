import { startWorker, report } from "./test/cloudflare.mjs";
import test from "node:test";
console.log(report);
test("p", async()=>{
const spy = `{const I=WebAssembly.Instance; WebAssembly.Instance=function(m,i){const x=new I(m,i); globalThis.mem=x.exports.mem; const g=i.gojs["runtime.resetMemoryDataView"]; return x}; WebAssembly.Instance.prototype=I.prototype; const C=ReadableStreamDefaultController.prototype.close; ReadableStreamDefaultController.prototype.close=function(){console.log("MEM",mem.buffer.byteLength>>20); return C.call(this)}}`;
const url = await startWorker(spy+"{ const at = Date.now(); Date.now = () => at; performance.now = () => at; }");
async function go(name, route, body){ const t=Date.now(); try { const r=await fetch(new URL("api/"+route,url),{method:"POST",body:JSON.stringify(body),signal:AbortSignal.timeout(25000)}); const x=await r.text(); console.log(name,r.status,Date.now()-t,"ms",x.length,x.slice(-260)); } catch(e){console.log(name,"ERR",Date.now()-t,e.message)} }
const H='import { task } from "hocket";';
await go("tiny","run",{source:H+"task(function*(){yield})"});
await go("tiny","run",{source:H+"task(function*(){yield})"});
await go("explore 2s","explore",{budget:2000,source:H+"for (let i = 0; i < 8; i++) task(function* () { for (let n = 0; n < 8; n++) yield; });"});
await go("long","run",{source:H+"task(function*(){for(let i=0;i<50000;i++)yield})"});
await go("deep","run",{source:H+"task(function*(){yield; let a=[];for(let i=0;i<100000;i++)a=[a]; console.log(String(a).length)})"});
await go("tiny","run",{source:H+"task(function*(){yield})"});
});
