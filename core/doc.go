// Package core holds Hocket's Go library: sched runs Go functions as tasks on a virtual clock,
// explore searches their schedules, pool is a worker pool, mapreduce runs map/reduce jobs, and trace
// is the record of a run that the playground opens.
//
// The rules behind them are in internal/engine, and the pool's in pool itself.
//
// Whatever these packages export stays in every later release.
package core
