// Package control holds the counts of a run, and the control report made of them.
//
// Each phase counts for itself: the extract phase returns a Scan, and the format
// phase a Formatted for each view. The pipeline enters them in a Report, asks
// Balance whether they agree, gives the outcome to Conclude, and publishes the
// Documents. The text and the page show the same sections, and the JSON is the
// Report itself, which docs/control-report.md describes key by key.
//
// TakeIn and Unite make one report of those of several processes. Read, Verify
// and Compare look at the reports of finished runs.
//
// A Report is plain data with no lock: several threads may read one, while none changes it.
package control
