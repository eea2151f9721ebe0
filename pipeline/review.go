package pipeline

import (
	"cmp"
	"context"

	"github.com/onepass/onepass/control"
)

// ReadReport reads the control report of the last good run in a folder, or a
// report's JSON file. A nil storage is LocalStorage, here as in Verify and Compare.
func ReadReport(ctx context.Context, storage Storage, path string) (*Report, error) {
	report, err := control.Read(ctx, cmp.Or(storage, LocalStorage()), path)
	return report, failed(err)
}

// Verify checks that the outputs in a folder are still those that its control
// report describes, and returns that report. Its error names every file that is not.
// The folder may be named by a report's JSON file that lies in it.
func Verify(ctx context.Context, storage Storage, folder string) (*Report, error) {
	report, err := control.Verify(ctx, cmp.Or(storage, LocalStorage()), folder)
	return report, failed(err)
}

// VerifyInputs checks that the event and reference files of a report still have their checksums,
// and returns how many it checked. Streams, and the files of a pass's FS, are passed over. Its error names every file that differs.
func VerifyInputs(ctx context.Context, storage Storage, report *Report) (int, error) {
	checked, err := report.VerifyInputs(ctx, cmp.Or(storage, LocalStorage()))
	return checked, failed(err)
}

// Compare lists what changed in definitions, inputs, counts and totals between two runs, each named as for ReadReport.
func Compare(ctx context.Context, storage Storage, before, after string) (Changes, error) {
	a, err := ReadReport(ctx, storage, before)
	if err != nil {
		return nil, err
	}
	b, err := ReadReport(ctx, storage, after)
	if err != nil {
		return nil, err
	}
	return control.Compare(a, b), nil
}
