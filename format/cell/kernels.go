package cell

// The kernels check no bounds, and load and store whole blocks: every buffer that they touch must have a block to spare.
var printSlots, pack = printSlotsGo, packGo
