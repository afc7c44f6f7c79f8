// Package e2e holds the tests of the project as a whole: its docs, its ways of
// being installed, its speed, and the order of its imports.
package e2e
