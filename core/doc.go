// Package core holds Hocket's Go library: sched runs Go functions as tasks on a virtual clock,
// explore searches their schedules, pool is a worker pool, mapreduce runs map/reduce jobs, and trace
// is the record of a run that the playground opens.
//
// Whatever these packages export stays in every later release.
package core
