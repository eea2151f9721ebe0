package oracle

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
)

func (t *trial) checkFixed(f *finished, got string) {
	for i, want := range f.fixed() {
		if !strings.HasPrefix(got, string(want)) {
			t.failf("%s.dat, record %d: got %X, want %X", f.name, i+1, got[:min(len(got), len(want))], want)
		}
		got = got[len(want):]
	}
	t.sameLines(f.name+".dat after its records", got, "")
}

// checkParquet reads each value by the type that the file gives it.
func (t *trial) checkParquet(f *finished, data string) {
	reader := parquet.NewReader(strings.NewReader(data))
	fields := reader.Schema().Fields()
	var got, want strings.Builder
	for rows := make([]parquet.Row, 100); ; {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			for i, v := range row {
				fmt.Fprintln(&got, fields[i].Name(), parquetValue(v, fields[i].Type().String()))
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.failf("%s.parquet: %v", f.name, err)
		}
	}
	shown := slices.DeleteFunc(slices.Clone(f.columns), func(c *column) bool { return c.hidden })
	for _, row := range f.shown {
		for _, c := range shown {
			spelt := row[c.index].spelt(c.shape)
			if row[c.index].state == empty {
				spelt = "null"
			}
			fmt.Fprintln(&want, c.name, spelt)
		}
	}
	t.sameLines(f.name+".parquet", got.String(), want.String())
}

func parquetValue(v parquet.Value, logicalType string) string {
	var digits, scale int
	_, notDecimal := fmt.Sscanf(logicalType, "DECIMAL(%d,%d)", &digits, &scale)
	switch {
	case v.IsNull():
		return "null"
	case logicalType == "DATE":
		return time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly)
	case strings.HasPrefix(logicalType, "TIMESTAMP"):
		return time.UnixMicro(v.Int64()).UTC().Format(isoTimestamp)
	case strings.HasPrefix(logicalType, "TIME"):
		return time.UnixMicro(v.Int64()).UTC().Format(time.TimeOnly)
	case notDecimal != nil:
		return string(v.ByteArray())
	}
	units := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		units.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		units.SetInt64(v.Int64())
	default:
		units = twosComplement(v.ByteArray())
	}
	if units.CmpAbs(power(digits)) >= 0 {
		return fmt.Sprint(units, " is too long for ", logicalType)
	}
	return new(big.Rat).SetFrac(units, power(scale)).FloatString(scale)
}
