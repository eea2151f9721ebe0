// Package layers has only a test, which holds the direction of imports to docs/architecture.md.
package layers
