package passfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

// Each step of a chain names the one before twice. Were its cost to double with each, none of these would end.
func TestChainsCostNoMoreThanTheirLength(t *testing.T) {
	const steps = 300
	for _, c := range []struct{ first, step, want string }{
		{"amount", "value: P + P * 0.01, decimals: 0", "10 20 -4"},
		{"amount * maybe_fx.rate", "value: P + P - P + 1", "320 0 292"},
		{"amount * maybe_fx.rate", "value: P + P - P + 1, default: 5", "320 304 292"},
		{"tax", "value: 'COALESCE(P, 0) + LEAST(P, 0) + 1', default: 0", "!empty"},
		{"amount", "logic: IF P > 100 THEN COLUMN = P ELSE COLUMN = P + 1 ENDIF", "101 101 101"},
		{"amount * maybe_fx.rate", "logic: IF amount > 0 THEN COLUMN = P + 1 ELSE COLUMN = P - 1 ENDIF", "320 0 -308"},
		{"amount", "value: CASE WHEN maybe.level = 1 THEN P ELSE P - 1 END", "10 -280 -304"},
		{"amount", "value: 'MOD(P, 7) + MOD(P, 2) * 0'", "3 6 -4"},
		{"account", "value: 'LEFT(P & P, 2)'", "AA ZZ BB"},
	} {
		derived := "      s0: {value: " + c.first + "}\n"
		for i := 1; i <= steps; i++ {
			derived += fmt.Sprintf("      s%d: {%s}\n", i, strings.ReplaceAll(c.step, "P", fmt.Sprint("s", i-1)))
		}
		expect(t, c.step, runView(t, fmt.Sprintf("columns: s%d", steps), func(dir string, _ *pipeline.Pass, _ *pipeline.Options) {
			storetest.Plant(t, dir, map[string]string{"files.yaml": strings.Replace(books["files.yaml"], "    derived:\n", "    derived:\n"+derived, 1)})
		}), c.want)
	}
}

func TestCallsNestedInTheirFirstArgument(t *testing.T) {
	nested := func(depth int, innermost string) string {
		return strings.Repeat("MOD(", depth) + innermost + strings.Repeat(", 7)", depth)
	}
	expectAll(t, "columns:\n- {name: tax, hidden: true}\n- name: x\n  %s", map[string]string{
		"value: " + nested(60, "COL.1"):   `2 "" 1`,
		"calculate: " + nested(3, "tax"):  `2 "" 1`,
		"calculate: " + nested(60, "tax"): "!too large",
	})
}
