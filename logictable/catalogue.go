package logictable

// Function is an entry of the catalogue. A row's function code is its
// function's Stem followed by the Source of each of its Operands.
type Function struct {
	Stem     string
	Operands int
	Effect   Effect
	// Does says what the row does, for the manual.
	Does string
}

// Effect is what the interpreter does for a row.
type Effect uint8

// The effects.
const (
	// Marks does nothing at run time.
	Marks Effect = iota
	// StartsView offers every record to a view.
	StartsView
	// Jumps sends its records to the row's True target.
	Jumps
	// Tests splits its records between the two targets, by the row's Value.
	Tests
	// Reuses sends to the two targets the records for which the join has been made; the rest go on.
	Reuses
	// Searches makes the join, and splits its records by whether it found.
	Searches
	// Computes works out the row's Value.
	Computes
	// Writes writes a row, or runs the views that read a pipe.
	Writes
	// FansOut makes rows of each record, and runs a set for them.
	FansOut
)

// Branches reports whether a row with this effect has targets.
func (e Effect) Branches() bool { return e == Jumps || e == Tests || e == Reuses || e == Searches }

// Source is the letter that says where an operand comes from.
type Source byte

// The sources.
const (
	Event       Source = 'E'
	LookedUp    Source = 'L'
	Prior       Source = 'P'
	Column      Source = 'X'
	Constant    Source = 'C'
	Accumulator Source = 'A'
)

var catalogue []*Function

// Catalogue returns every function, in the order of the manual.
func Catalogue() []*Function { return catalogue }

func define(stem string, operands int, effect Effect, does string) *Function {
	f := &Function{stem, operands, effect, does}
	catalogue = append(catalogue, f)
	return f
}

var (
	fnHeader    = define("HD", 0, Marks, "Starts the table.")
	fnRead      = define("RENX", 0, Marks, "Starts a set: reads the next record of a file or pipe.")
	fnReadToken = define("RETK", 0, Marks, "Starts a set that runs when a token is written.")
	fnNewView   = define("NV", 0, StartsView, "Starts a view, which is offered every record.")
	fnEndSet    = define("ES", 0, Marks, "Ends a set: the record becomes the prior one.")
	fnEndToken  = define("ET", 0, Marks, "Ends a token's set, and returns to the view that wrote the token.")
	fnEnd       = define("EN", 0, Marks, "Ends the table.")
	fnEach      = define("EACH", 0, FansOut, "Makes a row for each entry of a table, or each record that a join has found or a write exit has given, and runs a set for those rows.")
	fnReadEach  = define("REEA", 0, Marks, "Starts a set that runs for the rows of an EACH.")
	fnGoto      = define("GOTO", 0, Jumps, "Goes on at a later row.")

	fnCompare   = define("CF", 2, Tests, "Compares: EQ, NE, LT, LE, GT or GE; for text also BW (begins with) and EW (ends with).")
	fnContains  = define("SF", 2, Tests, "Tests whether the first operand contains the second.")
	fnSpaces    = define("CS", 1, Tests, "Class test: every byte is a blank.")
	fnNull      = define("CX", 1, Tests, "Class test: every byte is X'00'.")
	fnHigh      = define("CH", 1, Tests, "Class test: every byte is X'FF'.")
	fnNumeric   = define("CN", 1, Tests, "Class test: the bytes are a valid number.")
	fnEmpty     = define("CE", 1, Tests, "Tests whether the value is empty.")
	fnSuits     = define("SM", 1, Tests, "Tests the operand with IN, LIKE or MATCHES.")
	fnHolds     = define("CR", 1, Tests, "Tests a condition that is constant, or that one of z/OS's own rules decides.")
	fnEachFound = define("LUEA", 0, Tests, "Tests whether the row of an EACH has a record of its lookup.")
	fnUnmatched = define("LUUM", 0, Tests, "Tests whether a lookup never found this reference record.")

	fnJoin         = define("JOIN", 0, Reuses, "If the join has been made for this record, branches on its outcome; otherwise goes on to make it.")
	fnKey          = define("LK", 1, Computes, "Adds a part to the lookup key.")
	fnKeyDate      = define("LKD", 1, Computes, "Adds the effective date to the lookup key.")
	fnKeyIn        = define("LKR", 1, Computes, "Adds the value to be found in a range table.")
	fnSearch       = define("LUSM", 0, Searches, "Searches the reference table, and branches on whether it found a record.")
	fnSearchMerged = define("LUEX", 0, Searches, "The same, by a lookup exit, or among the records that a merge has at hand.")

	fnSortKey = define("SK", 1, Computes, "Stores a sort key.")
	fnTitle   = define("KS", 1, Computes, "Stores the title of a sort key.")
	fnData    = define("DT", 1, Computes, "Stores a column of the data area.")
	fnTotal   = define("CT", 1, Computes, "Stores a column of the calculated area.")

	fnSet      = define("SET", 1, Computes, "Starts an accumulator with a value.")
	fnAdd      = define("ADD", 1, Computes, "Adds to an accumulator.")
	fnSubtract = define("SUB", 1, Computes, "Subtracts from an accumulator.")
	fnMultiply = define("MUL", 1, Computes, "Multiplies an accumulator.")
	fnDivide   = define("DIV", 1, Computes, "Divides an accumulator. Nothing is rounded until it is stored.")
	fnSpan     = define("FN", 2, Computes, "Sets an accumulator to the days, months or years between two dates.")
	fnCall     = define("FC", 1, Computes, "Sets an accumulator to a function of the operands.")

	fnWriteExtract = define("WRXT", 0, Writes, "Writes the extract record.")
	fnWriteSummed  = define("WRSU", 0, Writes, "Writes the extract record, summed with others that have its sort key.")
	fnWriteData    = define("WRDT", 0, Writes, "Writes the data area alone.")
	fnWriteInput   = define("WRIN", 0, Writes, "Writes the event record unchanged.")
	fnWriteToken   = define("WRTK", 0, Writes, "Writes the data area as a token, and runs the token's set.")
)
