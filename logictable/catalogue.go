package logictable

// Function is an entry of the catalogue. A row's function code is its
// function's Stem followed by a letter for each operand that has a Source.
type Function struct {
	Stem string
	// Sources lists, for each such operand, the letters that it can take.
	Sources []string
	Effect  Effect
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
)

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

const anySource = "ELPXCA"

var (
	one = []string{anySource}
	two = []string{anySource, anySource}
)

var catalogue []*Function

// Catalogue returns every function, in the order of the manual.
func Catalogue() []*Function { return catalogue }

func define(stem string, sources []string, effect Effect, does string) *Function {
	f := &Function{stem, sources, effect, does}
	catalogue = append(catalogue, f)
	return f
}

var (
	fnHeader    = define("HD", nil, Marks, "Starts the table.")
	fnRead      = define("RENX", nil, Marks, "Starts a set: reads the next record of a file or pipe.")
	fnReadToken = define("RETK", nil, Marks, "Starts a set that runs when a token is written.")
	fnNewView   = define("NV", nil, StartsView, "Starts a view, which is offered every record.")
	fnEndSet    = define("ES", nil, Marks, "Ends a set: the record becomes the prior one.")
	fnEndToken  = define("ET", nil, Marks, "Ends a token's set, and returns to the view that wrote the token.")
	fnEnd       = define("EN", nil, Marks, "Ends the table.")
	fnGoto      = define("GOTO", nil, Jumps, "Goes on at a later row.")

	fnCompare   = define("CF", two, Tests, "Compares: EQ, NE, LT, LE, GT or GE; for text also BW (begins with) and EW (ends with).")
	fnContains  = define("SF", two, Tests, "Tests whether the first operand contains the second.")
	fnSpaces    = define("CS", one, Tests, "Class test: every byte is a blank.")
	fnNull      = define("CX", one, Tests, "Class test: every byte is X'00'.")
	fnHigh      = define("CH", one, Tests, "Class test: every byte is X'FF'.")
	fnNumeric   = define("CN", one, Tests, "Class test: the bytes are a valid number.")
	fnEmpty     = define("CE", one, Tests, "Tests whether the value is empty.")
	fnHolds     = define("CR", one, Tests, "Tests a condition that is constant, or that one of z/OS's own rules decides.")
	fnUnmatched = define("LUUM", nil, Tests, "Tests whether a lookup never found this reference record.")

	fnJoin    = define("JOIN", nil, Reuses, "If the join has been made for this record, branches on its outcome; otherwise goes on to make it.")
	fnKey     = define("LK", one, Computes, "Adds a part to the lookup key.")
	fnKeyDate = define("LKD", one, Computes, "Adds the effective date to the lookup key.")
	fnKeyIn   = define("LKR", one, Computes, "Adds the value to be found in a range table.")
	fnSearch  = define("LUSM", nil, Searches, "Searches the reference table, and branches on whether it found a record.")

	fnSortKey = define("SK", one, Computes, "Stores a sort key.")
	fnTitle   = define("KS", one, Computes, "Stores the title of a sort key.")
	fnData    = define("DT", one, Computes, "Stores a column of the data area.")
	fnTotal   = define("CT", one, Computes, "Stores a column of the calculated area.")

	fnSet      = define("SET", one, Computes, "Starts an accumulator with a value.")
	fnAdd      = define("ADD", one, Computes, "Adds to an accumulator.")
	fnSubtract = define("SUB", one, Computes, "Subtracts from an accumulator.")
	fnMultiply = define("MUL", one, Computes, "Multiplies an accumulator.")
	fnDivide   = define("DIV", one, Computes, "Divides an accumulator. Nothing is rounded until it is stored.")
	fnSpan     = define("FN", two, Computes, "Sets an accumulator to the days, months or years between two dates.")

	fnWriteExtract = define("WRXT", nil, Writes, "Writes the extract record.")
	fnWriteSummed  = define("WRSU", nil, Writes, "Writes the extract record, summed with others that have its sort key.")
	fnWriteData    = define("WRDT", nil, Writes, "Writes the data area alone.")
	fnWriteInput   = define("WRIN", nil, Writes, "Writes the event record unchanged.")
	fnWriteToken   = define("WRTK", nil, Writes, "Writes the data area as a token, and runs the token's set.")
)
