package main
import ("testing";"os";"fmt";"time";"syscall";"strings";"path/filepath";"strconv"
"github.com/hocket-dev/hocket/internal/cluster"
"github.com/hocket-dev/hocket/internal/cluster/broker")
func own() float64 { var u syscall.Rusage; syscall.Getrusage(0,&u); return float64(u.Utime.Nano()+u.Stime.Nano())/1e9 }
func serverCPU() (t float64) { pid:=os.Getenv("SP"); fs,_:=filepath.Glob("/proc/[0-9]*/stat")
 for _,f:=range fs { b,_:=os.ReadFile(f); s:=string(b); i:=strings.LastIndex(s,")"); if i<0 {continue}; w:=strings.Fields(s[i+1:]); if w[1]==pid||strings.HasPrefix(s,pid+" ") { for _,x:=range w[11:15] { n,_:=strconv.Atoi(x); t+=float64(n)/100 } } }; return }
func TestZ(t *testing.T) {
 ctx:=t.Context(); url,_:=broker.ParseURL(os.Getenv("U")); say:=func(s string){fmt.Println(s)}
 b,err:=broker.Open(ctx,url,say); if err!=nil {t.Fatal(err)}
 c:=cluster.Client{Broker:b,Slots:emptySlots,Say:say,Local:doingNothing}
 for range 4 { for _,side:=range strings.Fields(os.Getenv("S")) {
  if url.Kind!="mysql" {clearRiver(ctx,url)}
  s0:=serverCPU(); o,w:=own(),time.Now()
  if side=="h" {err=emptyJobsOnHocket(ctx,c)} else {err=onBareRiver(ctx,url)}
  fmt.Printf("%s wall %.2f own %.2f",side,time.Since(w).Seconds(),own()-o); fmt.Printf(" server %.2f %v\n",serverCPU()-s0,err)
 }}
}
