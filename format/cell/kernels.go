package cell

// The kernels. Where the machine allows, init puts vector twins in their place.
// Those check no bounds, and load and store whole blocks: every buffer that they
// touch must have a block to spare.
var (
	join       = joinPortable
	printSlots = printSlotsPortable
	pack       = packPortable
	recode     = recodePortable
)
