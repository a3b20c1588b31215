// Package taskfile has the plain data of running a task file: options, parameters, problems and
// results. The packages below it do the work, and they alone import goja: compile makes a program
// of the source, realm is a JavaScript runtime on a kernel, and module is what "hocket" exports.
package taskfile
