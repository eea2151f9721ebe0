// Package examples has only tests. They run the passes under the project's
// testdata folder, which docs/examples.md explains.
package examples
