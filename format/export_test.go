package format

// Openers lets a test stand in for an output format.
var Openers = openers
